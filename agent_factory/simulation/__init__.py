"""Simulated callers, and what is expected of their calls. See docs/test-calls.md."""
