"""Whether a call may use a supervisor model. Requests already under way can pass a cap by their own cost."""

import time

from control_plane.agents.agent import Agent
from control_plane.storage.database import Database
from reducer.state import CallState
from reducer.usage import TALKER, TEST_PREFIX


async def cap_reached(database: Database, agent: Agent, state: CallState) -> str | None:
    """Why no supervisor model may be called for this call now, or None if one may."""
    caps, spent = agent.definition.caps, state.spending
    reason = _reached("call", caps.per_call, spent.cost, caps.model_calls_per_call, spent.calls)
    if reason is not None or (caps.per_day is None and caps.model_calls_per_day is None):
        return reason
    [(cost, calls)] = await database.run(
        "SELECT coalesce(sum(cost), 0), coalesce(sum(calls), 0) FROM model_usage WHERE agent_id = %(agent)s"
        " AND day = (to_timestamp(%(now)s) AT TIME ZONE 'UTC')::date AND role <> ALL(%(talkers)s)",
        {"agent": agent.id, "now": time.time(), "talkers": [TALKER, TEST_PREFIX + TALKER]},
    )
    return _reached("day", caps.per_day, float(cost), caps.model_calls_per_day, int(calls))


def _reached(
    period: str, most_cost: float | None, cost: float, most_calls: int | None, calls: int
) -> str | None:
    if most_cost is not None and round(cost, 10) >= most_cost:
        return f"the spending cap per {period} (${most_cost:g}) is reached"
    if most_calls is not None and calls >= most_calls:
        return f"the cap on model calls per {period} ({most_calls:,}) is reached"
    return None
