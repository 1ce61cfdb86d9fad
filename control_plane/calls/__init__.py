"""Reading and erasing calls."""
