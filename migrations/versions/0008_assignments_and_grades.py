"""What each call was dealt, and the measures that calls are compared on."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("calls", sa.Column("is_test", sa.Boolean(), server_default="false"))
    for name, kind in (
        ("arm", sa.Text()),
        ("holdout_share", sa.Double()),
        ("directive_version", sa.Integer()),
        ("trial_id", sa.Uuid()),
        ("is_canary", sa.Boolean()),
        ("deterministic_score", sa.Double()),
        ("completed", sa.Boolean()),
        ("outcome", sa.Double()),
        ("label", sa.Text()),
        ("judge_status", sa.Text()),
        ("criteria_labels", JSONB()),
        ("judge_summary", JSONB()),
        ("label_reviews", JSONB()),
    ):
        op.add_column("calls", sa.Column(name, kind))
    op.execute("UPDATE calls SET deterministic_score = score WHERE score IS NOT NULL")
    op.create_index(
        "calls_by_trial",
        "calls",
        ["trial_id", "created_at", "id"],
        postgresql_where=sa.text("trial_id IS NOT NULL"),
    )
