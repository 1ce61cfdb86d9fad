"""Runs in the database."""

import asyncio
from collections.abc import Callable, Set
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

import msgspec
from sqlalchemy import ColumnElement, Row, delete, func, insert, select, update

from control_plane.memory_evaluations.tables import evaluations
from control_plane.memory_evaluations.unquoting import calls_where, quoted_calls, without
from control_plane.memory_evaluations.views import EvaluationView, summary_of
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from memory.evaluation.comparison import Report

_SHOWN = (evaluations.c.id, evaluations.c.name, evaluations.c.created_at, evaluations.c.summary)


class EvaluationStore:
    """One account's runs."""

    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._account_id = account_id
        self._owned = evaluations.c.account_id == account_id

    async def add(self, report: Report, name: str | None) -> EvaluationView:
        statement = insert(evaluations).values(
            id=uuid4(),
            account_id=self._account_id,
            name=name,
            summary=summary_of(report).model_dump(),
            **_stored(report),
        )
        async with self._database.transaction() as connection:
            return _view((await connection.execute(statement.returning(*_SHOWN))).one())

    async def page(self, after: Position | None, limit: int) -> list[EvaluationView]:
        query = newest_first(select(*_SHOWN).where(self._owned), evaluations, after).limit(limit)
        async with self._database.transaction() as connection:
            return [_view(row) for row in await connection.execute(query)]

    async def get(self, evaluation_id: UUID) -> tuple[EvaluationView, str] | None:
        """The run, and its report as JSON."""
        query = select(*_SHOWN, evaluations.c.report).where(self._owned, evaluations.c.id == evaluation_id)
        async with self._database.transaction() as connection:
            row = (await connection.execute(query)).first()
        return None if row is None else (_view(row), row.report)

    async def erase(self, evaluation_id: UUID) -> UUID | None:
        statement = delete(evaluations).where(self._owned, evaluations.c.id == evaluation_id)
        async with self._database.transaction() as connection:
            erased: UUID | None = await connection.scalar(statement.returning(evaluations.c.id))
        return erased

    async def unquote(self, names: Set[str]) -> None:
        """Take out the words of the calls with these ids."""
        await self._unquote(evaluations.c.quoted_calls.overlap(list(names)), lambda report: names)

    async def unquote_where(self, pattern: str, holds: Callable[[Any], bool]) -> None:
        """And of those of which `holds` is true. Only runs that match `pattern` are read."""
        await self._unquote(evaluations.c.report.regexp_match(pattern), lambda run: calls_where(run, holds))

    async def unquote_stored_before(self, moment: ColumnElement[datetime]) -> None:
        await self._unquote(quotes_calls_from_before(moment), lambda report: set(quoted_calls(report)))

    async def _unquote(self, which: ColumnElement[bool], names_in: Callable[[Report], Set[str]]) -> None:
        def rewritten(stored: str) -> dict[str, Any]:
            report = msgspec.json.decode(stored, type=Report)
            return _stored(without(report, names_in(report)))

        async with self._database.transaction() as connection:
            run_ids = list(await connection.scalars(select(evaluations.c.id).where(self._owned, which)))
        for run_id in run_ids:
            this = evaluations.c.id == run_id
            async with self._database.transaction() as connection:
                if stored := await connection.scalar(
                    select(evaluations.c.report).where(this).with_for_update()
                ):
                    columns = await asyncio.to_thread(rewritten, stored)
                    await connection.execute(update(evaluations).where(this).values(columns))


def quotes_calls_from_before(moment: ColumnElement[datetime]) -> ColumnElement[bool]:
    return (evaluations.c.created_at < moment) & (func.cardinality(evaluations.c.quoted_calls) > 0)


def _stored(report: Report) -> dict[str, Any]:
    return {"report": msgspec.json.encode(report).decode(), "quoted_calls": quoted_calls(report)}


def _view(row: Row[*tuple[Any, ...]]) -> EvaluationView:
    return EvaluationView(id=row.id, name=row.name, created_at=row.created_at, **row.summary)
