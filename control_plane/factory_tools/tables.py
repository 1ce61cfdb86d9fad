"""Appointments and callers' messages."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    ForeignKey,
    Identity,
    Index,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ExcludeConstraint

from control_plane.storage.tables import metadata, stamped

appointment_books = Table(
    "appointment_books",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("account_id", ForeignKey("accounts.id"), nullable=False),
    Column("name", Text, nullable=False),
    UniqueConstraint("account_id", "name"),
)

# One that is still to come outlives the erasure of the call that made it, so no column is named `call_id`.
appointments = Table(
    "appointments",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("book_id", ForeignKey("appointment_books.id"), nullable=False),
    Column("service", Text, nullable=False),
    Column("starts_at", DateTime(timezone=True), nullable=False),
    Column("ends_at", DateTime(timezone=True), nullable=False),
    Column("status", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("phone", Text),
    Column("notes", Text),
    Column("booked_in_call", Uuid),
    stamped("created_at"),
    Column("erase_when_over", Boolean, nullable=False, server_default="false"),
    Index("appointments_by_time", "book_id", "starts_at", "id"),
    Index("appointments_by_call", "booked_in_call"),
    Index("appointments_to_erase", "ends_at", postgresql_where=text("erase_when_over")),
    # Equality of plain numbers would need the btree_gist extension. Overlap of ranges needs none.
    ExcludeConstraint(
        (text("int8range(book_id, book_id, '[]')"), "&&"),
        (text("tstzrange(starts_at, ends_at)"), "&&"),
        where=text("status = 'booked'"),
        name="appointments_never_overlap",
    ),
)

is_to_come = (appointments.c.status == "booked") & (appointments.c.ends_at > func.now())

caller_messages = Table(
    "caller_messages",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", Uuid, nullable=False),
    Column("agent_id", ForeignKey("agents.id"), nullable=False),
    Column("call_id", Uuid, nullable=False),
    Column("message", Text, nullable=False),
    Column("name", Text),
    Column("callback_number", Text),
    Column("caller_number", Text),
    stamped("created_at"),
    Index("caller_messages_by_account", "account_id", "created_at", "id"),
    Index("caller_messages_by_call", "call_id"),
)
