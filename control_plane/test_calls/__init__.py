"""Calls that a simulated caller makes."""
