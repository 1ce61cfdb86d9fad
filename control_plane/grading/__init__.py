"""Judging calls with a model, and what the grades add up to."""
