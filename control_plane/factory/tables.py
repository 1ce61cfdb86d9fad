from sqlalchemy import JSON, Column, ForeignKey, Integer, Table, UniqueConstraint, Uuid

from control_plane.storage.tables import metadata, stamped

# Append-only, and without secrets.
agent_versions = Table(
    "agent_versions",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("agent_id", ForeignKey("agents.id"), nullable=False),
    Column("version", Integer, nullable=False),
    Column("definition", JSON, nullable=False),
    stamped("created_at"),
    UniqueConstraint("agent_id", "version"),
)
