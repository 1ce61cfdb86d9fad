"""Accounts' own rate limits in the database."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from sqlalchemy import RowMapping, select
from sqlalchemy.dialects.postgresql import insert

from control_plane.admission.tables import rate_limits
from control_plane.storage.database import Database
from control_plane.storage.tables import accounts


async def every_account(database: Database) -> Sequence[RowMapping]:
    query = (
        select(
            accounts.c.id, accounts.c.name, rate_limits.c.events_per_second, rate_limits.c.requests_per_second
        )
        .outerjoin(rate_limits)
        .order_by(accounts.c.name)
    )
    async with database.transaction() as connection:
        return (await connection.execute(query)).mappings().all()


async def set_rates(database: Database, account_id: UUID, rates: Mapping[str, float | None]) -> None:
    """A rate that is not named stays as it is."""
    statement = insert(rate_limits).values(account_id=account_id, **rates)
    async with database.transaction() as connection:
        await connection.execute(statement.on_conflict_do_update(index_elements=["account_id"], set_=rates))
