"""Grading by words: a model chooses among five, and a fixed table gives the numbers."""
