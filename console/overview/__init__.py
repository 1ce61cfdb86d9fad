"""The first page: what happened, and what needs a person."""
