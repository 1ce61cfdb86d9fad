"""What every page shares: the session, the templates, errors and live updates."""
