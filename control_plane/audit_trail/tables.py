"""The audit record. Triggers let an entry be given its outcome once, and be deleted only when it is old."""

from sqlalchemy import ARRAY, Column, Index, SmallInteger, Table, Text, Uuid
from sqlalchemy.dialects.postgresql import JSONB

from control_plane.storage.tables import metadata, stamped

audit_entries = Table(
    "audit_entries",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", Uuid, nullable=False),
    stamped("created_at"),
    Column("key_id", Uuid),
    Column("actor", Text, nullable=False),
    Column("via", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("route", Text),
    Column("targets", JSONB, nullable=False),
    Column("fields", ARRAY(Text), nullable=False),
    Column("outcome", Text, nullable=False),
    Column("status", SmallInteger),
    Index("audit_by_account", "account_id", "created_at", "id"),
    Index("audit_by_target", "targets", postgresql_using="gin", postgresql_ops={"targets": "jsonb_path_ops"}),
)
