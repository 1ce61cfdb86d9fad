from sqlalchemy import Column, DateTime, ForeignKey, Index, Integer, Table, Text

from control_plane.storage.tables import metadata

widget_tokens = Table(
    "widget_tokens",
    metadata,
    Column("agent_id", ForeignKey("agents.id"), primary_key=True),
    Column("account_id", ForeignKey("accounts.id"), nullable=False),
    # It stands in public pages, so it is not sealed.
    Column("token", Text, nullable=False, unique=True),
)

speech_endpoints = Table(
    "speech_endpoints",
    metadata,
    Column("account_id", ForeignKey("accounts.id"), primary_key=True),
    Column("sealed", Text, nullable=False),
)

widget_counts = Table(
    "widget_counts",
    metadata,
    Column("agent_id", ForeignKey("agents.id"), primary_key=True),
    # A keyed digest of an address, or empty for all the agent's visitors together.
    Column("visitor", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("count", Integer, nullable=False),
    Column("resets_at", DateTime(timezone=True), nullable=False),
    Index("widget_counts_by_reset", "resets_at"),
)
