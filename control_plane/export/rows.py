"""The tables that are exported row for row, and how each row is known to be the account's."""

import re
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from sqlalchemy import Column, ColumnElement, Connection, LargeBinary, Table, Text, cast, func, select

from control_plane.calls.store import visible_to
from control_plane.storage.all_tables import metadata
from control_plane.storage.tables import accounts, calls

# Each has an `account_id`.
_OWNED = (
    "calls",
    "whispers",
    "agents",
    "api_keys",
    "retention",
    "rate_limits",
    "audit_entries",
    "appointment_books",
    "caller_messages",
    "campaigns",
    "do_not_call",
    "phone_accounts",
    "phone_numbers",
    "phone_calls",
    "text_messages",
    "webhook_endpoints",
    "test_runs",
    "memory_evaluations",
)
# Each has a column that holds the id of a row of another table.
_OWNED_THROUGH = {
    "agent_versions": ("agent_id", "agents"),
    "directives": ("agent_id", "agents"),
    "directive_history": ("agent_id", "agents"),
    "trials": ("agent_id", "agents"),
    "optimizer_steps": ("agent_id", "agents"),
    "model_usage": ("agent_id", "agents"),
    "supervised_time": ("agent_id", "agents"),
    "step_reports": ("step_id", "optimizer_steps"),
    "appointments": ("book_id", "appointment_books"),
    "campaign_contacts": ("campaign_id", "campaigns"),
    "webhook_deliveries": ("endpoint_id", "webhook_endpoints"),
    "test_results": ("run_id", "test_runs"),
}
# A report is megabytes, and so may be a run's plan.
_ONE_AT_A_TIME = ("memory_evaluations", "test_runs")
_ROWS_AT_ONCE = 200
_SECRET = re.compile(r"sealed|secret|digest|token$")

TABLES = [metadata.tables[name] for name in (*_OWNED, *_OWNED_THROUGH)]


def rows_of(connection: Connection, table: Table, account_id: UUID) -> Iterator[bytes]:
    """Each as a JSON object, which Postgres writes."""
    shown = select(*filter(_is_shown, table.c)).where(_is_owned(table, account_id)).subquery("shown")
    query = select(cast(func.row_to_json(shown.table_valued()), Text))
    at_once = 1 if table.name in _ONE_AT_A_TIME else _ROWS_AT_ONCE
    for row in connection.execute(query, execution_options={"yield_per": at_once}).scalars():
        # A json column keeps the line breaks that it was written with.
        yield row.replace("\n", " ").encode()


def account_of(connection: Connection, account_id: UUID) -> dict[str, Any]:
    return connection.execute(select(accounts).where(accounts.c.id == account_id)).one()._asdict()


def _is_shown(column: Column[Any]) -> bool:
    return not isinstance(column.type, LargeBinary) and not _SECRET.search(column.name)


def _is_owned(table: Table, account_id: UUID) -> ColumnElement[bool]:
    if table is calls:
        return visible_to(account_id)
    if table.name in _OWNED:
        return table.c.account_id == account_id
    column, name = _OWNED_THROUGH[table.name]
    owner = metadata.tables[name]
    return table.c[column].in_(select(owner.c.id).where(_is_owned(owner, account_id)))
