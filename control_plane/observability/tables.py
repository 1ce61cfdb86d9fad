"""This feature's tables."""
