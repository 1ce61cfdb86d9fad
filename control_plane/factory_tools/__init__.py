"""A factory agent's tools: the operator's own, the appointment book, messages and answers."""
