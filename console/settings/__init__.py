"""Keys, usage, retention and outbound webhooks."""
