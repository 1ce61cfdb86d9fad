"""Postgres and Redis of our own, for when none are configured."""
