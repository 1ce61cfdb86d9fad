from sqlalchemy import BigInteger, Column, DateTime, ForeignKey, Table, Text

from control_plane.storage.tables import metadata

# Uses and reasons are ours, so no sender can make an agent's rows grow in number.
refusals = Table(
    "refusals",
    metadata,
    Column("agent_id", ForeignKey("agents.id"), primary_key=True),
    Column("use", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("count", BigInteger, nullable=False),
    Column("detail", Text, nullable=False),
    Column("first_at", DateTime(timezone=True), nullable=False),
    Column("last_at", DateTime(timezone=True), nullable=False),
)
