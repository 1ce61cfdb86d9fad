class StartupError(Exception):
    """Why we cannot start, as one line for the user."""
