"""Agents from the command line, through a running server's API."""
