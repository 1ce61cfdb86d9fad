"""The record of whispers and oracle runs, and each day's usage."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "whispers",
        sa.Column("call_id", sa.Uuid(), primary_key=True),
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("account_id", sa.Uuid(), nullable=False),
        sa.Column("agent_id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("whisper", sa.JSON()),
        sa.Column("run", sa.JSON()),
    )
    op.create_index("whispers_by_account", "whispers", ["account_id", "created_at", "id"])
    op.create_index("whispers_by_agent", "whispers", ["agent_id", "created_at", "id"])
    counts = ("calls", "unpriced", "estimated", "input_tokens", "cached_input_tokens", "output_tokens")
    op.create_table(
        "model_usage",
        sa.Column("agent_id", sa.Uuid(), primary_key=True),
        sa.Column("day", sa.Date(), primary_key=True),
        sa.Column("role", sa.Text(), primary_key=True),
        sa.Column("model", sa.Text(), primary_key=True),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in counts),
        sa.Column("cost", sa.Numeric(), nullable=False),
    )
    op.create_table(
        "supervised_time",
        sa.Column("agent_id", sa.Uuid(), primary_key=True),
        sa.Column("day", sa.Date(), primary_key=True),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
    )
