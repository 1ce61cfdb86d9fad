"""Whole agents: stages, tools and the engine that talks."""
