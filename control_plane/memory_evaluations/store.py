"""Runs in the database."""

from typing import Any
from uuid import UUID, uuid4

import msgspec
from sqlalchemy import Row, delete, insert, select

from control_plane.memory_evaluations.tables import evaluations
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
            report=msgspec.json.encode(report).decode(),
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


def _view(row: Row[*tuple[Any, ...]]) -> EvaluationView:
    return EvaluationView(id=row.id, name=row.name, created_at=row.created_at, **row.summary)
