"""Connecting and setting up agents."""
