"""Erasing all that is known of a caller."""
