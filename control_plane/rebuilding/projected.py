"""The tables whose rows follow from one call's log. Postgres compares them, as it would store them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
from sqlalchemy import JSON, Column, DateTime, Table, text
from sqlalchemy.dialects import postgresql
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.log import projection
from control_plane.rebuilding.refolding import Record, Refolding
from control_plane.storage.tables import call_speech, calls, live_speech, outbox, whispers

_DIALECT = postgresql.dialect()  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class Projected:
    """`unchecked` columns are written only in a row that was missing. Rows not `counted` may come or go."""

    table: Table
    records: Callable[[Refolding], list[Record]]
    call_column: str = "call_id"
    unchecked: tuple[str, ...] = ()
    counted: str = "true"

    def encoded(self, refolding: Refolding) -> str:
        shared = {self.call_column: refolding.call.id}
        return msgspec.json.encode([shared | record for record in self.records(refolding)]).decode()

    @cached_property
    def comparison(self) -> str:
        """A query for the table's name with each fault: `missing`, `extra`, or a column's name."""
        name, first = self.table.name, self._keys[0]
        changed = ", ".join(
            f"CASE WHEN {_value('due', column)} IS DISTINCT FROM {_value('stored', column)}"
            f" THEN '{column.name}' END"
            for column in self._checked
        )
        return f"""
            SELECT DISTINCT '{name}', fault
            FROM (SELECT * FROM ({self._due}) AS due WHERE {self.counted}) AS due
            FULL JOIN (SELECT * FROM {name} WHERE {self.call_column} = :call AND {self.counted}) AS stored
                ON {self._same_row("stored")},
            unnest(CASE WHEN stored.{first} IS NULL THEN ARRAY['missing']
                WHEN due.{first} IS NULL THEN ARRAY['extra']
                ELSE CAST(ARRAY[{changed}] AS text[]) END) AS fault
            WHERE fault IS NOT NULL
        """

    async def rewrite(self, connection: AsyncConnection, refolding: Refolding) -> None:
        name = self.table.name
        updates = ", ".join(f"{column.name} = excluded.{column.name}" for column in self._checked)
        statement = f"""
            WITH due AS MATERIALIZED ({self._due}), extra AS (
                DELETE FROM {name} WHERE {self.call_column} = :call
                    AND NOT EXISTS (SELECT FROM due WHERE {self._same_row(name)}))
            INSERT INTO {name} ({", ".join(self.table.c.keys())}) SELECT * FROM due
            ON CONFLICT ({", ".join(self._keys)}) DO {f"UPDATE SET {updates}" if updates else "NOTHING"}
        """
        await connection.execute(text(statement), {"call": refolding.call.id, name: self.encoded(refolding)})

    @property
    def _keys(self) -> list[str]:
        return [column.name for column in self.table.primary_key]

    @property
    def _checked(self) -> list[Column[Any]]:
        return [each for each in self.table.c if not each.primary_key and each.name not in self.unchecked]

    @property
    def _due(self) -> str:
        """The rows that there should be, from a parameter named after the table. Times are epoch seconds."""
        values, types = [], []
        for column in self.table.c:
            name, is_time = column.name, isinstance(column.type, DateTime)
            values.append(f"to_timestamp({name}) AS {name}" if is_time else name)
            types.append(f"{name} {'float8' if is_time else column.type.compile(_DIALECT)}")
        source = f"json_to_recordset(CAST(:{self.table.name} AS json)) AS given({', '.join(types)})"
        return f"SELECT {', '.join(values)} FROM {source}"

    def _same_row(self, other: str) -> str:
        return " AND ".join(f"due.{key} = {other}.{key}" for key in self._keys)


def _value(source: str, column: Column[Any]) -> str:
    """`json` has no equality."""
    name = f"{source}.{column.name}"
    return f"CAST({name} AS jsonb)" if isinstance(column.type, JSON) else name


def _call(refolding: Refolding) -> list[Record]:
    times = {"created_at": refolding.created_at, "updated_at": refolding.state.now}
    return [refolding.call._asdict() | projection.summary(refolding.state) | times]


def _whispers(refolding: Refolding) -> list[Record]:
    owners = {"account_id": refolding.call.account_id, "agent_id": refolding.call.agent_id}
    return [owners | whisper for whisper in refolding.whispers.values()]


def _waiting(refolding: Refolding) -> list[Record]:
    """A lost row may have been claimed and its whisper sent. So it comes back claimed, to end as failed."""
    state = refolding.state
    return [{"whisper_id": whisper_id, "claimed": True, "due_at": state.now} for whisper_id in state.waiting]


PROJECTED = (
    Projected(calls, _call, call_column="id", unchecked=("created_at", "updated_at")),
    Projected(whispers, _whispers),
    Projected(live_speech, lambda refolding: list(refolding.turns.values()), counted="speech <> ''"),
    Projected(call_speech, lambda refolding: [refolding.speech] if refolding.speech else []),
    Projected(outbox, _waiting, unchecked=("claimed", "due_at")),
)

_COMPARISON = text(" UNION ALL ".join(each.comparison for each in PROJECTED) + " ORDER BY 1, 2")


async def faults_in(connection: AsyncConnection, refolding: Refolding) -> dict[str, list[str]]:
    """By table, for those that have any."""
    values = {each.table.name: each.encoded(refolding) for each in PROJECTED}
    found: dict[str, list[str]] = {}
    for table, fault in await connection.execute(_COMPARISON, {"call": refolding.call.id, **values}):
        found.setdefault(table, []).append(fault)
    return found
