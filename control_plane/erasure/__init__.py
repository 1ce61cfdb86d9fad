"""Erasing a call, or all that is known of a caller."""
