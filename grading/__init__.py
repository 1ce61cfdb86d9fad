"""Scores for finished calls."""
