"""Standing directives, their trials and the optimizer's steps, and work that is about no one call."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_IMMUTABLE = """
CREATE FUNCTION refuse_rewording() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = 'a version of a directive never changes: write a new one';
END $$;
CREATE TRIGGER immutable
    BEFORE UPDATE OF id, agent_id, version, text, rationale, origin, parent_version, step_id, created_at
    OR DELETE ON directives FOR EACH ROW EXECUTE FUNCTION refuse_rewording()
"""


def _time(name: str) -> sa.Column[Any]:
    return sa.Column(name, sa.DateTime(timezone=True))


def _of_an_agent(name: str, *parts: sa.schema.SchemaItem) -> None:
    now = sa.text("clock_timestamp()")
    op.create_table(
        name,
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("agent_id", sa.Uuid(), sa.ForeignKey("agents.id"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, server_default=now),
        *parts,
    )
    op.create_index(f"{name}_by_agent", name, ["agent_id", "created_at", "id"])


def upgrade() -> None:
    op.add_column("agents", sa.Column("standing", sa.JSON()))
    op.create_table(
        "errands",
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("subject_id", sa.Uuid(), primary_key=True),
        sa.Column("attempts", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        _time("woken_at"),
        _time("leased_until"),
    )
    _of_an_agent(
        "directives",
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("rationale", sa.Text()),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("parent_version", sa.Integer()),
        sa.Column("step_id", sa.Uuid()),
        sa.Column("status", sa.Text(), nullable=False),
        _time("activated_at"),
        sa.UniqueConstraint("agent_id", "version", name="directives_numbered"),
    )
    op.execute(_IMMUTABLE)
    _of_an_agent(
        "directive_history",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer()),
        sa.Column("active_version", sa.Integer()),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
    )
    _of_an_agent(
        "trials",
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("control_version", sa.Integer()),
        sa.Column("terms", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.Column("counted_through", sa.Text()),
        _time("ended_at"),
    )
    _of_an_agent(
        "optimizer_steps",
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text()),
        sa.Column("version", sa.Integer()),
        sa.Column("model", sa.Text()),
        sa.Column("prompt_version", sa.Integer()),
        sa.Column("reports_read", sa.Integer(), nullable=False, server_default="0"),
        _time("ended_at"),
    )
    op.create_table(
        "step_reports",
        sa.Column("step_id", sa.Uuid(), sa.ForeignKey("optimizer_steps.id"), primary_key=True),
        sa.Column("call_id", sa.Uuid(), primary_key=True),
        sa.Column("through_seq", sa.Integer(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("score_source", sa.Text(), nullable=False),
    )
    op.create_index("step_reports_by_call", "step_reports", ["call_id"])
