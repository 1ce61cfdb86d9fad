"""Appointments and callers' messages."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    now = sa.func.clock_timestamp()
    op.create_table(
        "appointment_books",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("account_id", sa.Uuid(), sa.ForeignKey("accounts.id"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.UniqueConstraint("account_id", "name"),
    )
    op.create_table(
        "appointments",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("book_id", sa.BigInteger(), sa.ForeignKey("appointment_books.id"), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("starts_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ends_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("phone", sa.Text()),
        sa.Column("notes", sa.Text()),
        sa.Column("booked_in_call", sa.Uuid()),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, server_default=now),
    )
    op.create_index("appointments_by_time", "appointments", ["book_id", "starts_at", "id"])
    op.execute(
        "ALTER TABLE appointments ADD CONSTRAINT appointments_never_overlap EXCLUDE USING gist"
        " (int8range(book_id, book_id, '[]') WITH &&, tstzrange(starts_at, ends_at) WITH &&)"
        " WHERE (status = 'booked')"
    )
    op.create_table(
        "caller_messages",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("account_id", sa.Uuid(), nullable=False),
        sa.Column("agent_id", sa.Uuid(), sa.ForeignKey("agents.id"), nullable=False),
        sa.Column("call_id", sa.Uuid(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("callback_number", sa.Text()),
        sa.Column("caller_number", sa.Text()),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, server_default=now),
    )
    op.create_index("caller_messages_by_account", "caller_messages", ["account_id", "created_at", "id"])
    op.create_index("caller_messages_by_call", "caller_messages", ["call_id"])
