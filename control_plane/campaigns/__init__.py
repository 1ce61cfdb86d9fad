"""Outbound call lists, and the do-not-call list."""
