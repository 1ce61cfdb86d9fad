"""Checking what follows from the log against the log, and making it again."""
