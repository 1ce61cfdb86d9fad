"""An account's retention, and the calls that are past it.

A call's age counts from when we first stored it. A platform's clock or an imported file's dates could be
wrong, and must not be able to erase anything.
"""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, and_, func, literal_column, select
from sqlalchemy.dialects.postgresql import insert

from control_plane.accounts.tables import retention
from control_plane.calls.store import visible_to
from control_plane.storage.database import Database
from control_plane.storage.tables import calls

MOST_DAYS = 36_500

Days = Annotated[int, Field(ge=1, le=MOST_DAYS)]

# Not a parameter, so that a prepared statement can use the partial index too.
_HAS_ENDED = calls.c.status == literal_column("'ended'")


class Retention(BaseModel):
    """Null `days` keeps calls for ever. `calls_due` are past that age, and about to be erased."""

    days: int | None = None
    changed_at: datetime | None = None
    calls_due: int = 0


class Preview(BaseModel):
    """What `days` would erase at once. `test_calls_due` and `call_backs_due` are among `calls_due`."""

    days: int
    stored_before: datetime
    calls_due: int
    test_calls_due: int
    call_backs_due: int
    calls_kept: int


def is_due(account_id: UUID | ColumnElement[UUID], days: int | ColumnElement[int]) -> ColumnElement[bool]:
    return and_(calls.c.account_id == account_id, _HAS_ENDED, calls.c.created_at < cutoff(days))


def cutoff(days: int | ColumnElement[int]) -> ColumnElement[datetime]:
    return func.now() - func.make_interval(0, 0, 0, days)


class RetentionStore:
    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._account_id = account_id

    async def get(self) -> Retention:
        due = (
            select(func.count()).where(is_due(retention.c.account_id, retention.c.days)).correlate(retention)
        )
        query = select(retention, due.scalar_subquery().label("calls_due"))
        async with self._database.transaction() as connection:
            row = (await connection.execute(query.where(retention.c.account_id == self._account_id))).first()
        return Retention() if row is None else Retention.model_validate(row._asdict())

    async def set(self, days: int | None) -> None:
        """It waits for a batch that is being erased, so nothing is erased by the old rule afterwards."""
        statement = insert(retention).values(account_id=self._account_id, days=days)
        changed = {"days": days, "changed_at": func.clock_timestamp()}
        async with self._database.transaction() as connection:
            await connection.execute(
                statement.on_conflict_do_update(index_elements=["account_id"], set_=changed)
            )

    async def preview(self, days: int) -> Preview:
        due = is_due(self._account_id, days)
        query = select(
            cutoff(days).label("stored_before"),
            func.count().filter(due).label("calls_due"),
            func.count().filter(due, calls.c.is_test).label("test_calls_due"),
            func.count()
            .filter(due, ~calls.c.is_test, calls.c.needs_call_back, calls.c.called_back_at.is_(None))
            .label("call_backs_due"),
            func.count().filter(~due).label("calls_kept"),
        ).where(visible_to(self._account_id))
        async with self._database.transaction() as connection:
            return Preview(days=days, **(await connection.execute(query)).one()._asdict())
