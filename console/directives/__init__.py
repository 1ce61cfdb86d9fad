"""An agent's standing directive and its trials."""
