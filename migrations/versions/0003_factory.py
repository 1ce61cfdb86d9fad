"""Every version of each agent's definition."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "agent_versions",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("agent_id", sa.Uuid(), sa.ForeignKey("agents.id"), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            nullable=False,
            server_default=sa.text("clock_timestamp()"),
        ),
        sa.UniqueConstraint("agent_id", "version"),
    )
    op.execute(
        "INSERT INTO agent_versions (id, agent_id, version, definition)"
        " SELECT gen_random_uuid(), id, version, definition FROM agents"
    )
    op.execute(
        "CREATE TRIGGER immutable BEFORE UPDATE ON agent_versions"
        " FOR EACH ROW EXECUTE FUNCTION refuse_rewriting()"
    )
