from sqlalchemy import ARRAY, JSON, Column, DateTime, ForeignKey, Index, Integer, Table, Text, Uuid, text

from control_plane.storage.tables import metadata, stamped

# `plan` may hold a real caller's words, so it is dropped when the run is over. `outline` is what stays.
runs = Table(
    "test_runs",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", ForeignKey("accounts.id"), nullable=False),
    Column("agent_id", ForeignKey("agents.id"), nullable=False),
    Column("status", Text, nullable=False),
    Column("attempt", Integer, nullable=False, server_default="0"),
    Column("outline", JSON, nullable=False),
    Column("plan", JSON(none_as_null=True)),
    Column("tally", JSON, nullable=False),
    Column("error", Text),
    stamped("created_at"),
    Column("finished_at", DateTime(timezone=True)),
    # Those that replay a call which was erased while the run lasted.
    Column("scenarios_to_erase", ARRAY(Integer)),
    Index("test_runs_by_account", "account_id", "created_at", "id"),
    Index("test_runs_to_erase", "id", postgresql_where=text("scenarios_to_erase IS NOT NULL")),
)

# A result quotes its call, and is erased with it.
results = Table(
    "test_results",
    metadata,
    Column("run_id", ForeignKey("test_runs.id", ondelete="CASCADE"), primary_key=True),
    Column("scenario", Integer, primary_key=True),
    Column("repeat", Integer, primary_key=True),
    Column("arm", Text, primary_key=True),
    Column("call_id", Uuid),
    Column("result", JSON, nullable=False),
    Index("test_results_by_call", "call_id"),
)
