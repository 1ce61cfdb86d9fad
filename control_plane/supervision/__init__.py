"""From input to events, and from Σ to whispers."""
