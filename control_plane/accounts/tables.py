"""What stands for an API key in a browser, and how long an account keeps its calls."""

from sqlalchemy import Column, DateTime, ForeignKey, Index, Integer, LargeBinary, Table, Text, text

from control_plane.storage.tables import calls, metadata, stamped

console_tokens = Table(
    "console_tokens",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("key_id", ForeignKey("api_keys.id"), nullable=False),
    Column("expires_at", DateTime(timezone=True), nullable=False),
)

# An account with no row, or with no `days`, keeps its calls for ever.
retention = Table(
    "retention",
    metadata,
    Column("account_id", ForeignKey("accounts.id"), primary_key=True),
    Column("days", Integer),
    stamped("changed_at"),
)

# Tombstones are an account's oldest rows, and this spares the search for old calls from reading them.
Index("calls_ended", calls.c.account_id, calls.c.created_at, postgresql_where=text("status = 'ended'"))
