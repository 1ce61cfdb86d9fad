"""Postgres, and the key that protects the secrets in it."""
