"""The ways in: webhooks, relayed webhooks and sockets."""
