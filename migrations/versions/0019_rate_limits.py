"""Each account's own rate limits."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "rate_limits",
        sa.Column("account_id", sa.Uuid(), sa.ForeignKey("accounts.id"), primary_key=True),
        sa.Column("events_per_second", sa.Double()),
        sa.Column("requests_per_second", sa.Double()),
    )
