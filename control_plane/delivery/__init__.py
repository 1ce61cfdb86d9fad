"""Getting whispers to the agent before they go stale."""
