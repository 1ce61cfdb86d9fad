"""The append-only log of each call, and the Σ that it folds to."""
