"""How long an account's calls are kept."""
