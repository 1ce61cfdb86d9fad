"""Alembic migrations for the Postgres schema."""
