from sqlalchemy import JSON, Column, DateTime, ForeignKey, Integer, Table, UniqueConstraint, Uuid, func

from control_plane.storage.tables import metadata

# Append-only, and without secrets.
agent_versions = Table(
    "agent_versions",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("agent_id", ForeignKey("agents.id"), nullable=False),
    Column("version", Integer, nullable=False),
    Column("definition", JSON, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    UniqueConstraint("agent_id", "version"),
)
