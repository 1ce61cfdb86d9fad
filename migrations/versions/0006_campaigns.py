"""Call lists, and the do-not-call list."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_LIST_OPT_OUT = """
CREATE FUNCTION list_opt_out() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO do_not_call (account_id, number, spoken_in_call)
    SELECT account_id, NEW.data ->> 'value', id FROM calls
    WHERE id = NEW.call_id AND NEW.data ->> 'value' ~ '^[+][0-9]{4,20}$'
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$
"""
_ON_OPT_OUT = """
CREATE TRIGGER opt_out AFTER INSERT ON events FOR EACH ROW
WHEN (CASE WHEN NEW.type = 'cursor.moved' THEN NEW.data ->> 'name' = 'do_not_call' ELSE false END)
EXECUTE FUNCTION list_opt_out()
"""


def _now(name: str) -> sa.Column[Any]:
    return sa.Column(
        name, sa.DateTime(timezone=True), nullable=False, server_default=sa.func.clock_timestamp()
    )


def upgrade() -> None:
    op.create_table(
        "do_not_call",
        sa.Column("account_id", sa.Uuid(), primary_key=True),
        sa.Column("number", sa.Text(), primary_key=True),
        sa.Column("id", sa.Uuid(), nullable=False, server_default=sa.func.gen_random_uuid()),
        sa.Column("spoken_in_call", sa.Uuid()),
        sa.Column("note", sa.Text()),
        _now("created_at"),
    )
    op.create_index("do_not_call_by_account", "do_not_call", ["account_id", "created_at", "id"])
    op.execute(_LIST_OPT_OUT)
    op.execute(_ON_OPT_OUT)
    op.create_table(
        "campaigns",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("account_id", sa.Uuid(), sa.ForeignKey("accounts.id"), nullable=False),
        sa.Column("agent_id", sa.Uuid(), sa.ForeignKey("agents.id"), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text()),
        sa.Column("plan", sa.JSON(), nullable=False),
        _now("next_dial_at"),
        _now("created_at"),
    )
    op.create_index("campaigns_by_account", "campaigns", ["account_id", "created_at", "id"])
    op.create_index(
        "campaigns_running", "campaigns", ["next_dial_at"], postgresql_where=sa.text("status = 'running'")
    )
    table = "campaign_contacts"
    op.create_table(
        table,
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column(
            "campaign_id", sa.Uuid(), sa.ForeignKey("campaigns.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("number", sa.Text(), nullable=False),
        sa.Column("time_zones", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("variables", sa.JSON(), nullable=False),
        sa.Column("consent", sa.Text(), nullable=False),
        sa.Column("consent_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.Column("detail", sa.Text()),
        sa.Column("attempts", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("claims", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("last_call", sa.Uuid()),
        sa.Column("last_dialled_at", sa.DateTime(timezone=True)),
        _now("due_at"),
        sa.UniqueConstraint("campaign_id", "number", name="campaign_contacts_once"),
    )
    op.create_index("campaign_contacts_in_order", table, ["campaign_id", "position"], unique=True)
    op.create_index("campaign_contacts_by_status", table, ["campaign_id", "status", "due_at", "position"])
    op.create_index(
        "campaign_contacts_under_way", table, ["due_at"], postgresql_where=sa.text("status = 'calling'")
    )
