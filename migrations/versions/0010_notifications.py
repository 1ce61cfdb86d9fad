"""Outbound webhooks."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    moment, made_now = sa.DateTime(timezone=True), sa.func.clock_timestamp()
    op.create_table(
        "webhook_endpoints",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("account_id", sa.Uuid(), sa.ForeignKey("accounts.id"), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=False),
        sa.Column("subscriptions", sa.JSON(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("disabled_reason", sa.Text()),
        sa.Column("failures", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("failing_since", moment),
        sa.Column("created_at", moment, nullable=False, server_default=made_now),
    )
    op.create_index("webhook_endpoints_by_account", "webhook_endpoints", ["account_id", "created_at", "id"])
    op.create_table(
        "webhook_deliveries",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column(
            "endpoint_id",
            sa.Uuid(),
            sa.ForeignKey("webhook_endpoints.id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column("call_id", sa.Uuid()),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("payload", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("attempts", sa.JSON(), nullable=False, server_default="[]"),
        sa.Column("tries", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("errand_id", sa.Uuid(), unique=True),
        sa.Column("awaits_turn", sa.Boolean(), nullable=False, server_default="false"),
        sa.Column("next_attempt_at", moment),
        sa.Column("expires_at", moment, nullable=False),
        sa.Column("created_at", moment, nullable=False, server_default=made_now),
    )
    op.create_index(
        "webhook_deliveries_by_endpoint", "webhook_deliveries", ["endpoint_id", "created_at", "id"]
    )
    op.create_index("webhook_deliveries_by_call", "webhook_deliveries", ["call_id"])
    op.create_index("webhook_deliveries_by_age", "webhook_deliveries", ["created_at"])
    op.create_index(
        "webhook_deliveries_in_line",
        "webhook_deliveries",
        ["endpoint_id", "next_attempt_at"],
        postgresql_where=sa.text("awaits_turn"),
    )
