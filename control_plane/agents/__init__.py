"""Agents: how each one's calls reach us and how they are supervised."""
