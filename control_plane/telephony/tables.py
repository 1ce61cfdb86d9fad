from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    DateTime,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    Uuid,
    text,
)

from control_plane.storage.tables import metadata, stamped


def _check_at(table: str) -> tuple[Column[Any], Index]:
    """When a worker should next ask Twilio about the row. Null once all is known."""
    return (
        Column("check_at", DateTime(timezone=True)),
        Index(f"{table}_to_check", "check_at", postgresql_where=text("check_at IS NOT NULL")),
    )


phone_accounts = Table(
    "phone_accounts",
    metadata,
    Column("account_id", ForeignKey("accounts.id"), primary_key=True),
    Column("twilio_account_sid", Text),
    Column("sealed_auth_token", Text),
    Column("limits", JSON),
)

# A key outlives the erasure of its call, so that a late retry still dials nobody.
phone_requests = Table(
    "phone_requests",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    stamped("created_at"),
)

phone_numbers = Table(
    "phone_numbers",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", ForeignKey("accounts.id"), nullable=False),
    Column("agent_id", ForeignKey("agents.id")),
    Column("number", Text, nullable=False),
    Column("sid", Text),
    Column("status", Text, nullable=False),
    stamped("created_at"),
    *_check_at("phone_numbers"),
    Index("phone_numbers_by_account", "account_id", "created_at", "id"),
    Index(
        "phone_numbers_held", "number", unique=True, postgresql_where=text("status IN ('buying', 'active')")
    ),
)

phone_calls = Table(
    "phone_calls",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", Uuid, nullable=False),
    Column("agent_id", ForeignKey("agents.id"), nullable=False),
    # Set when the call ends, so that erasing a live call does not free its place under the limit.
    Column("call_id", Uuid),
    Column("sid", Text, unique=True),
    Column("direction", Text, nullable=False),
    Column("agent_number", Text, nullable=False),
    Column("caller_number", Text, nullable=False),
    Column("variables", JSON),
    Column("notice", Text),
    Column("status", Text, nullable=False),
    Column("answered_by", Text),
    Column("connected_at", DateTime(timezone=True)),
    Column("ended_at", DateTime(timezone=True)),
    stamped("created_at"),
    *_check_at("phone_calls"),
    Index("phone_calls_by_account", "account_id", "created_at", "id"),
    Index("phone_calls_by_call", "call_id"),
    Index("phone_calls_live", "account_id", postgresql_where=text("ended_at IS NULL")),
)

text_messages = Table(
    "text_messages",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", Uuid, nullable=False),
    Column("agent_id", Uuid, nullable=False),
    Column("call_id", Uuid, nullable=False),
    Column("provider_call_id", Text, nullable=False),
    Column("tool_call_id", Text, nullable=False),
    Column("recipient", Text, nullable=False),
    Column("sid", Text),
    Column("status", Text, nullable=False),
    Column("error_code", Integer),
    stamped("created_at"),
    *_check_at("text_messages"),
    Index("text_messages_by_call", "call_id"),
)

# Audio that Twilio may still hold. It has no `call_id`, since it must outlive erasure to delete that audio.
recording_pickups = Table(
    "recording_pickups",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", Uuid, nullable=False),
    Column("agent_id", Uuid, nullable=False),
    Column("call_sid", Text, nullable=False),
    stamped("created_at"),
    *_check_at("recording_pickups"),
)

recordings = Table(
    "recordings",
    metadata,
    Column("call_id", Uuid, primary_key=True),
    Column("sid", Text, primary_key=True),
    Column("audio", LargeBinary, nullable=False),
    stamped("created_at"),
    Column("sealed_key", Text),
    Index("recordings_to_seal", "call_id", postgresql_where=text("sealed_key IS NULL")),
)
