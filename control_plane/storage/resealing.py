"""Bringing every sealed column under the data key that is in use."""

import logging
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidTag
from sqlalchemy import ColumnElement, Integer, Row, Select, cast, func, select, tuple_, update

from control_plane.storage.all_tables import metadata
from control_plane.storage.database import Database
from control_plane.storage.vault import Vault

logger = logging.getLogger(__name__)

_BATCH = 200


class SealedColumn(NamedTuple):
    """`owner` is the column of the id that a value is bound to."""

    table: str
    column: str
    owner: str


SEALED_COLUMNS = (
    SealedColumn("agents", "secrets", "id"),
    SealedColumn("phone_accounts", "sealed_auth_token", "account_id"),
    SealedColumn("recordings", "sealed_key", "call_id"),
    SealedColumn("speech_endpoints", "sealed", "account_id"),
    SealedColumn("webhook_endpoints", "sealed", "id"),
)


async def reseal(database: Database, vault: Vault) -> int:
    """Gives the number of values rewritten. Each is good under either key, so this may stop anywhere."""
    count = 0
    for each in SEALED_COLUMNS:
        table = metadata.tables[each.table]
        sealed, owner = table.c[each.column], table.c[each.owner]
        old = select(owner, sealed).where(sealed.is_not(None), _key_of(sealed) < vault.key_in_use)
        async for owner_id, value in _in_batches(database, old):
            try:
                fresh = vault.seal(vault.unseal(value, owner_id.bytes), owner_id.bytes)
            except (InvalidTag, ValueError):
                logger.warning("%s of %s is damaged, and is left as it is", each.table, owner_id)
                continue
            # A value that was edited meanwhile no longer matches, and keeps the edit.
            rewrite = update(table).where(owner == owner_id, sealed == value).values({sealed: fresh})
            async with database.transaction() as connection:
                count += (await connection.execute(rewrite)).rowcount
    return count


async def values_by_key(database: Database) -> Counter[int]:
    counts = Counter[int]()
    async with database.transaction() as connection:
        for each in SEALED_COLUMNS:
            sealed = metadata.tables[each.table].c[each.column]
            numbers = select(_key_of(sealed).label("number")).where(sealed.is_not(None)).subquery()
            rows = await connection.execute(select(numbers.c.number, func.count()).group_by(numbers.c.number))
            counts.update(dict(rows.tuples().all()))
    return counts


async def _in_batches(database: Database, query: Select[Any, Any]) -> AsyncIterator[Row[Any, Any]]:
    rest = query
    while True:
        async with database.transaction() as connection:
            rows = (await connection.execute(rest.order_by(*query.selected_columns).limit(_BATCH))).all()
        for row in rows:
            yield row
        if len(rows) < _BATCH:
            return
        rest = query.where(tuple_(*query.selected_columns) > tuple(rows[-1]))


def _key_of(sealed: ColumnElement[str]) -> ColumnElement[int]:
    return func.coalesce(cast(func.substring(sealed, r"^(\d+):"), Integer), 0)
