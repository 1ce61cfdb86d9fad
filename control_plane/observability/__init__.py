"""Metrics, traces and the log's context."""
