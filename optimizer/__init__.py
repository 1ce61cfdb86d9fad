"""Proposing a standing directive, and deciding whether it has earned its place."""
