"""Each account's numbers that must not be dialled, in E.164 form."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Exists, Row, delete, exists, select

from control_plane.campaigns.tables import do_not_call
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database


async def is_on_do_not_call_list(database: Database, account_id: UUID, number: str) -> bool:
    return bool(
        await database.run(
            "SELECT true FROM do_not_call WHERE account_id = %(account)s AND number = %(number)s",
            {"account": account_id, "number": number},
        )
    )


def listed(account_id: UUID, number: str | ColumnElement[str]) -> Exists:
    return exists().where(do_not_call.c.account_id == account_id, do_not_call.c.number == number)


class DoNotCallList:
    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._account_id = account_id
        self._own = do_not_call.c.account_id == account_id

    async def add(self, numbers: Iterable[str], note: str | None) -> int:
        """Returns how many were new."""
        [(added,)] = await self._database.run(
            "WITH added AS (INSERT INTO do_not_call (account_id, number, note)"
            " SELECT %(account)s, unnest(%(numbers)s::text[]), %(note)s ON CONFLICT DO NOTHING RETURNING 1)"
            " SELECT count(*) FROM added",
            # In order, so that two uploads cannot deadlock.
            {"account": self._account_id, "numbers": sorted(numbers), "note": note},
        )
        return int(added)

    async def page(self, number: str | None, after: Position | None, limit: int) -> list[Row[Any]]:
        query = select(do_not_call).where(self._own)
        if number is not None:
            query = query.where(do_not_call.c.number == number)
        async with self._database.transaction() as connection:
            return list(await connection.execute(newest_first(query, do_not_call, after).limit(limit)))

    async def remove(self, number: str) -> bool:
        async with self._database.transaction() as connection:
            removed = await connection.execute(
                delete(do_not_call).where(self._own, do_not_call.c.number == number)
            )
        return bool(removed.rowcount)
