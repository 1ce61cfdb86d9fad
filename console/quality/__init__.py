"""Grades, lift and test runs."""
