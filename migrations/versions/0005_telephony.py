"""Phone numbers, calls, text messages and recordings."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _created_at() -> sa.Column[Any]:
    return sa.Column(
        "created_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.clock_timestamp()
    )


def _create_checked_table(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Uuid(), primary_key=True),
        *columns,
        _created_at(),
        sa.Column("check_at", sa.DateTime(timezone=True)),
    )
    op.create_index(f"{name}_to_check", name, ["check_at"], postgresql_where=sa.text("check_at IS NOT NULL"))


def upgrade() -> None:
    op.create_table(
        "phone_accounts",
        sa.Column("account_id", sa.Uuid(), sa.ForeignKey("accounts.id"), primary_key=True),
        sa.Column("twilio_account_sid", sa.Text()),
        sa.Column("sealed_auth_token", sa.Text()),
        sa.Column("limits", sa.JSON()),
    )
    op.create_table(
        "phone_requests",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        _created_at(),
    )
    _create_checked_table(
        "phone_numbers",
        sa.Column("account_id", sa.Uuid(), sa.ForeignKey("accounts.id"), nullable=False),
        sa.Column("agent_id", sa.Uuid(), sa.ForeignKey("agents.id")),
        sa.Column("number", sa.Text(), nullable=False),
        sa.Column("sid", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
    )
    op.create_index("phone_numbers_by_account", "phone_numbers", ["account_id", "created_at", "id"])
    held = sa.text("status IN ('buying', 'active')")
    op.create_index("phone_numbers_held", "phone_numbers", ["number"], unique=True, postgresql_where=held)
    _create_checked_table(
        "phone_calls",
        sa.Column("account_id", sa.Uuid(), nullable=False),
        sa.Column("agent_id", sa.Uuid(), sa.ForeignKey("agents.id"), nullable=False),
        sa.Column("call_id", sa.Uuid()),
        sa.Column("sid", sa.Text(), unique=True),
        sa.Column("direction", sa.Text(), nullable=False),
        sa.Column("agent_number", sa.Text(), nullable=False),
        sa.Column("caller_number", sa.Text(), nullable=False),
        sa.Column("variables", sa.JSON()),
        sa.Column("notice", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("answered_by", sa.Text()),
        sa.Column("connected_at", sa.DateTime(timezone=True)),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
    )
    op.create_index("phone_calls_by_account", "phone_calls", ["account_id", "created_at", "id"])
    op.create_index("phone_calls_by_call", "phone_calls", ["call_id"])
    live = sa.text("ended_at IS NULL")
    op.create_index("phone_calls_live", "phone_calls", ["account_id"], postgresql_where=live)
    _create_checked_table(
        "text_messages",
        sa.Column("account_id", sa.Uuid(), nullable=False),
        sa.Column("agent_id", sa.Uuid(), nullable=False),
        sa.Column("call_id", sa.Uuid(), nullable=False),
        sa.Column("provider_call_id", sa.Text(), nullable=False),
        sa.Column("tool_call_id", sa.Text(), nullable=False),
        sa.Column("recipient", sa.Text(), nullable=False),
        sa.Column("sid", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("error_code", sa.Integer()),
    )
    op.create_index("text_messages_by_call", "text_messages", ["call_id"])
    _create_checked_table(
        "recording_pickups",
        sa.Column("account_id", sa.Uuid(), nullable=False),
        sa.Column("agent_id", sa.Uuid(), nullable=False),
        sa.Column("call_sid", sa.Text(), nullable=False),
    )
    op.create_table(
        "recordings",
        sa.Column("call_id", sa.Uuid(), primary_key=True),
        sa.Column("sid", sa.Text(), primary_key=True),
        sa.Column("audio", sa.LargeBinary(), nullable=False),
        _created_at(),
    )
