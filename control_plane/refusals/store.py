"""Refusals in the database."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import delete, select

from adapters.guide import TokenUse
from control_plane.refusals.reasons import ADVICE, Reason
from control_plane.refusals.tables import refusals
from control_plane.storage.database import Database


class Refusal(BaseModel):
    """All that one of the agent's URLs refused for one reason. `detail` is the cause of the latest."""

    use: TokenUse
    reason: Reason
    title: str
    cure: str
    detail: str
    count: int
    first_at: datetime
    last_at: datetime


async def refusals_of(database: Database, agent_id: UUID) -> list[Refusal]:
    # During an upgrade, a newer node may write a reason that this one does not know.
    query = select(refusals).where(refusals.c.agent_id == agent_id, refusals.c.reason.in_(ADVICE))
    async with database.transaction() as connection:
        rows = await connection.execute(query.order_by(refusals.c.last_at.desc()))
    return [Refusal(**row._asdict(), **ADVICE[row.reason]._asdict()) for row in rows]


async def forget_refusals(database: Database, agent_id: UUID) -> None:
    async with database.transaction() as connection:
        await connection.execute(delete(refusals).where(refusals.c.agent_id == agent_id))
