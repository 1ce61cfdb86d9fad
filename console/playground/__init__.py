"""A call typed by hand."""
