"""Which processes are running."""

from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.execute(
        """
        CREATE TABLE processes (
            name text PRIMARY KEY,
            roles text[] NOT NULL,
            started_at timestamptz NOT NULL DEFAULT now(),
            seen_at timestamptz NOT NULL,
            clock_ahead double precision NOT NULL,
            metrics json
        )
        """
    )
