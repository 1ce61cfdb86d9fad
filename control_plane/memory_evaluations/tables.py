from sqlalchemy import JSON, Column, ForeignKey, Index, Table, Text, Uuid
from sqlalchemy.dialects.postgresql import ARRAY

from control_plane.storage.tables import metadata, stamped

# `report` is JSON of some megabytes, kept as text so that no driver parses it on the event loop.
evaluations = Table(
    "memory_evaluations",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", ForeignKey("accounts.id"), nullable=False),
    Column("name", Text),
    Column("summary", JSON, nullable=False),
    Column("report", Text, nullable=False),
    stamped("created_at"),
    # The ids that the report gives the calls whose words it holds.
    Column("quoted_calls", ARRAY(Text), nullable=False, server_default="{}"),
    Index("memory_evaluations_by_account", "account_id", "created_at", "id"),
)
