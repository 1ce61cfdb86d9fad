"""Every change to these is made under the lock of the agent's row."""

from sqlalchemy import (
    JSON,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
)
from sqlalchemy.schema import SchemaItem

from control_plane.storage.tables import metadata, stamped


def _of_an_agent(name: str, *parts: SchemaItem) -> Table:
    return Table(
        name,
        metadata,
        Column("id", Uuid, primary_key=True),
        Column("agent_id", ForeignKey("agents.id"), nullable=False),
        stamped("created_at"),
        *parts,
        Index(f"{name}_by_agent", "agent_id", "created_at", "id"),
    )


# A trigger lets only `status` and `activated_at` change.
directives = _of_an_agent(
    "directives",
    Column("version", Integer, nullable=False),
    Column("text", Text, nullable=False),
    Column("rationale", Text),
    Column("origin", Text, nullable=False),
    Column("parent_version", Integer),
    Column("step_id", Uuid),
    Column("status", Text, nullable=False),
    Column("activated_at", DateTime(timezone=True)),
    UniqueConstraint("agent_id", "version", name="directives_numbered"),
)

history = _of_an_agent(
    "directive_history",
    Column("kind", Text, nullable=False),
    Column("version", Integer),
    Column("active_version", Integer),
    Column("by", Text, nullable=False),
    Column("reason", Text),
)

trials = _of_an_agent(
    "trials",
    Column("version", Integer, nullable=False),
    Column("control_version", Integer),
    Column("terms", JSON, nullable=False),
    Column("status", Text, nullable=False),
    Column("reason", Text),
    Column("evidence", JSON, nullable=False),
    Column("counted_through", Text),
    Column("ended_at", DateTime(timezone=True)),
)

steps = _of_an_agent(
    "optimizer_steps",
    Column("trigger", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("detail", Text),
    Column("version", Integer),
    Column("model", Text),
    Column("prompt_version", Integer),
    Column("reports_read", Integer, nullable=False, server_default="0"),
    Column("ended_at", DateTime(timezone=True)),
)

step_reports = Table(
    "step_reports",
    metadata,
    Column("step_id", ForeignKey("optimizer_steps.id"), primary_key=True),
    Column("call_id", Uuid, primary_key=True),
    Column("through_seq", Integer, nullable=False),
    Column("score", Double, nullable=False),
    Column("score_source", Text, nullable=False),
    Index("step_reports_by_call", "call_id"),
)
