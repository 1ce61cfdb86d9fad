"""What the agent said was done, against what its tools really did."""
