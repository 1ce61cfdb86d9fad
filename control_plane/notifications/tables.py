"""Webhook endpoints, and the outbox of messages to them."""

from sqlalchemy import JSON, Boolean, Column, DateTime, ForeignKey, Index, Integer, Table, Text, Uuid, text

from control_plane.storage.tables import metadata, stamped

webhook_endpoints = Table(
    "webhook_endpoints",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", ForeignKey("accounts.id"), nullable=False),
    Column("settings", JSON, nullable=False),
    Column("sealed", Text, nullable=False),
    Column("subscriptions", JSON, nullable=False),
    Column("enabled", Boolean, nullable=False),
    Column("disabled_reason", Text),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("failing_since", DateTime(timezone=True)),
    stamped("created_at"),
    Index("webhook_endpoints_by_account", "account_id", "created_at", "id"),
)

# `errand_id` names the one errand that may make the next try. Any other finds no row, and ends.
webhook_deliveries = Table(
    "webhook_deliveries",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("endpoint_id", ForeignKey("webhook_endpoints.id", ondelete="CASCADE"), nullable=False),
    Column("call_id", Uuid),
    Column("type", Text, nullable=False),
    Column("payload", JSON, nullable=False),
    Column("status", Text, nullable=False),
    Column("reason", Text),
    Column("attempts", JSON, nullable=False, server_default="[]"),
    Column("tries", Integer, nullable=False, server_default="0"),
    Column("errand_id", Uuid, unique=True),
    Column("awaits_turn", Boolean, nullable=False, server_default="false"),
    Column("next_attempt_at", DateTime(timezone=True)),
    Column("expires_at", DateTime(timezone=True), nullable=False),
    stamped("created_at"),
    Index("webhook_deliveries_by_endpoint", "endpoint_id", "created_at", "id"),
    Index("webhook_deliveries_by_call", "call_id"),
    Index("webhook_deliveries_by_age", "created_at"),
    Index(
        "webhook_deliveries_in_line", "endpoint_id", "next_attempt_at", postgresql_where=text("awaits_turn")
    ),
)
