"""Loading past calls into the log."""
