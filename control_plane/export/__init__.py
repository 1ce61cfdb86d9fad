"""An account's data, to take away."""
