"""Runs of test calls."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    now = sa.func.clock_timestamp()
    op.create_table(
        "test_runs",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("account_id", sa.Uuid(), sa.ForeignKey("accounts.id"), nullable=False),
        sa.Column("agent_id", sa.Uuid(), sa.ForeignKey("agents.id"), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("outline", sa.JSON(), nullable=False),
        sa.Column("plan", sa.JSON()),
        sa.Column("tally", sa.JSON(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, server_default=now),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sa.Index("test_runs_by_account", "account_id", "created_at", "id"),
    )
    op.create_table(
        "test_results",
        sa.Column("run_id", sa.Uuid(), sa.ForeignKey("test_runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("scenario", sa.Integer(), primary_key=True),
        sa.Column("repeat", sa.Integer(), primary_key=True),
        sa.Column("arm", sa.Text(), primary_key=True),
        sa.Column("call_id", sa.Uuid()),
        sa.Column("result", sa.JSON(), nullable=False),
        sa.Index("test_results_by_call", "call_id"),
    )
