"""Call lists and the do-not-call list. No column is named `call_id`, so these rows outlive an erased call."""

from sqlalchemy import (
    ARRAY,
    JSON,
    Column,
    DateTime,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    func,
    text,
)

from control_plane.storage.tables import metadata, stamped

__all__ = ["campaigns", "contacts", "do_not_call", "metadata"]


do_not_call = Table(
    "do_not_call",
    metadata,
    Column("account_id", Uuid, primary_key=True),
    Column("number", Text, primary_key=True),
    Column("id", Uuid, nullable=False, server_default=func.gen_random_uuid()),
    Column("spoken_in_call", Uuid),
    Column("note", Text),
    stamped("created_at"),
    Index("do_not_call_by_account", "account_id", "created_at", "id"),
)

campaigns = Table(
    "campaigns",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", ForeignKey("accounts.id"), nullable=False),
    Column("agent_id", ForeignKey("agents.id"), nullable=False),
    Column("status", Text, nullable=False),
    Column("detail", Text),
    Column("plan", JSON, nullable=False),
    stamped("next_dial_at"),
    stamped("created_at"),
    Index("campaigns_by_account", "account_id", "created_at", "id"),
    Index("campaigns_running", "next_dial_at", postgresql_where=text("status = 'running'")),
)

# `due_at` is when a row next needs a worker: to dial it, to take over its dialling, or to see how it ended.
contacts = Table(
    "campaign_contacts",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("campaign_id", ForeignKey("campaigns.id", ondelete="CASCADE"), nullable=False),
    Column("position", Integer, nullable=False),
    Column("number", Text, nullable=False),
    Column("time_zones", ARRAY(Text), nullable=False),
    Column("variables", JSON, nullable=False),
    Column("consent", Text, nullable=False),
    Column("consent_at", DateTime(timezone=True), nullable=False),
    Column("status", Text, nullable=False),
    Column("outcome", Text),
    Column("detail", Text),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("claims", Integer, nullable=False, server_default="0"),
    Column("last_call", Uuid),
    Column("last_dialled_at", DateTime(timezone=True)),
    stamped("due_at"),
    UniqueConstraint("campaign_id", "number", name="campaign_contacts_once"),
    Index("campaign_contacts_in_order", "campaign_id", "position", unique=True),
    Index("campaign_contacts_by_status", "campaign_id", "status", "due_at", "position"),
    Index("campaign_contacts_under_way", "due_at", postgresql_where=text("status = 'calling'")),
)
