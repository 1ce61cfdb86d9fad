"""Calling a vendor's own API: past calls, and the connections that we keep beside live ones."""
