"""Scoring past calls from files, with no server, model service or network."""
