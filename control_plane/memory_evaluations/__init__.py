"""Stored runs of the memory evaluation."""
