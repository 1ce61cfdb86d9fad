"""`sidecar agents` and `sidecar chat`."""
