"""Why requests to an agent's URLs were turned away."""
