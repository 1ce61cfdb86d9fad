"""Findings that a person has dismissed."""
