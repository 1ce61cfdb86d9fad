"""What supervision uses and costs, and the caps on it."""
