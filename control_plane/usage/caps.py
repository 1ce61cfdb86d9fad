"""Whether a call may use a supervisor model. Requests already under way can pass a cap by their own cost."""

import time
from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from control_plane.agents.agent import Agent
from control_plane.storage.database import Database
from control_plane.usage.settings import Caps
from reducer.state import CallState
from reducer.usage import TALKER, TEST_PREFIX


class Spent(NamedTuple):
    """What the daily caps count: supervisor models, in test runs too. `cost` is that of the priced calls."""

    cost: float = 0.0
    calls: int = 0
    unpriced_calls: int = 0


async def cap_reached(database: Database, agent: Agent, state: CallState) -> str | None:
    """Why no supervisor model may be called for this call now, or None if one may."""
    caps, spent = agent.definition.caps, state.spending
    reason = _reached("call", caps.per_call, spent.cost, caps.model_calls_per_call, spent.calls)
    if reason is not None or (caps.per_day is None and caps.model_calls_per_day is None):
        return reason
    return daily_cap_reached(caps, (await spent_today(database, [agent.id]))[agent.id])


def daily_cap_reached(caps: Caps, spent: Spent) -> str | None:
    return _reached("day", caps.per_day, spent.cost, caps.model_calls_per_day, spent.calls)


async def spent_today(database: Database, agent_ids: Iterable[UUID]) -> dict[UUID, Spent]:
    nothing = dict.fromkeys(agent_ids, Spent())
    rows = await database.run(
        "SELECT agent_id, sum(cost)::float8, sum(calls)::bigint, sum(unpriced)::bigint FROM model_usage"
        " WHERE agent_id = ANY(%(agents)s) AND day = (to_timestamp(%(now)s) AT TIME ZONE 'UTC')::date"
        " AND role <> ALL(%(talkers)s) GROUP BY agent_id",
        {"agents": list(nothing), "now": time.time(), "talkers": [TALKER, TEST_PREFIX + TALKER]},
    )
    return nothing | {agent_id: Spent(*sums) for agent_id, *sums in rows}


def _reached(
    period: str, most_cost: float | None, cost: float, most_calls: int | None, calls: int
) -> str | None:
    if most_cost is not None and round(cost, 10) >= most_cost:
        return f"the spending cap per {period} (${most_cost:g}) is reached"
    if most_calls is not None and calls >= most_calls:
        return f"the cap on model calls per {period} ({most_calls:,}) is reached"
    return None
