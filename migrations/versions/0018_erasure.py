"""What erasure needs to reach all that is known of a call, and a key for each recording."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column(
        "appointments", sa.Column("erase_when_over", sa.Boolean(), nullable=False, server_default="false")
    )
    op.create_index("appointments_by_call", "appointments", ["booked_in_call"])
    _index_where("appointments_to_erase", "appointments", "ends_at", "erase_when_over")
    op.add_column("test_runs", sa.Column("scenarios_to_erase", sa.ARRAY(sa.Integer())))
    _index_where("test_runs_to_erase", "test_runs", "id", "scenarios_to_erase IS NOT NULL")
    op.add_column("recordings", sa.Column("sealed_key", sa.Text()))
    _index_where("recordings_to_seal", "recordings", "call_id", "sealed_key IS NULL")
    op.add_column(
        "memory_evaluations",
        sa.Column("quoted_calls", sa.ARRAY(sa.Text()), nullable=False, server_default="{}"),
    )
    _name_quoted_calls(op.get_bind())


def _index_where(name: str, table: str, column: str, condition: str) -> None:
    op.create_index(name, table, [column], postgresql_where=sa.text(condition))


def _name_quoted_calls(connection: sa.Connection) -> None:
    read = sa.text("SELECT report FROM memory_evaluations WHERE id = :id")
    write = sa.text("UPDATE memory_evaluations SET quoted_calls = :names WHERE id = :id")
    for run_id in connection.scalars(sa.text("SELECT id FROM memory_evaluations")).all():
        report = json.loads(connection.scalar(read, {"id": run_id}))
        names = {case["id"] for case in report.get("cases", ())} | {each["call"] for each in report["trials"]}
        connection.execute(write, {"id": run_id, "names": sorted(names)})
