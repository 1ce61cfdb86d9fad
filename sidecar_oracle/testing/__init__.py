"""The command line's side of test calls."""
