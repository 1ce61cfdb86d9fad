"""Running a factory agent's conversations."""
