"""Building a factory agent."""
