"""What supervision changes, measured against the holdout."""
