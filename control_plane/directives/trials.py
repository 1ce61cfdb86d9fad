"""Counting a trial's calls into its evidence, and acting on the verdict."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any
from uuid import UUID

import msgspec
from sqlalchemy import Row, func, select, tuple_, update
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.directives.lifecycle import Lifecycle, changing
from control_plane.directives.settings import Terms
from control_plane.directives.tables import trials
from control_plane.node import Node
from control_plane.paging import Position
from control_plane.storage.tables import calls
from optimizer.promotion import Evidence, Observation, decision, progress, weigh

_PAUSE_SECONDS = 1.0
_IDLE_PAUSE_SECONDS = 10.0
_BATCH = 1000
# One call must not hold up a rollback for long, whether it never ends or its judge never answers.
_LONGEST_CALL = timedelta(hours=2)
_LONGEST_JUDGING = timedelta(minutes=15)


async def check(node: Node, trial_id: UUID, attempt: int) -> float | None:
    """The errand of a running trial."""
    async with node.database.transaction() as connection:
        trial = (await connection.execute(select(trials).where(trials.c.id == trial_id))).one()
        if trial.status != "running":
            return None
        terms = Terms.model_validate(trial.terms)
        settled = await _settled_calls(connection, trial, terms)
    agent = await node.directory.get(trial.agent_id)
    if agent.deleted or settled:
        async with changing(node, agent) as lifecycle:
            canary = lifecycle.standing.canary
            if canary is None or canary.trial_id != trial_id:
                return None
            if agent.deleted:
                await lifecycle.conclude_trial("inconclusive", "The agent was deleted.")
            else:
                await _count(lifecycle, trial, terms, settled)
    if len(settled) == _BATCH:
        return 0.0
    return min(max(terms.settle_seconds / 4, _PAUSE_SECONDS), _IDLE_PAUSE_SECONDS)


async def _settled_calls(connection: AsyncConnection, trial: Row[Any], terms: Terms) -> list[Row[Any]]:
    """In the order in which they were dealt, up to the first that may yet change.

    Counting calls as they finish would favour whichever directive makes its good calls short.
    """
    query = select(calls, func.now().label("now")).where(calls.c.trial_id == trial.id)
    if trial.counted_through:
        last = Position.from_cursor(trial.counted_through)
        query = query.where(tuple_(calls.c.created_at, calls.c.id) > tuple(last))
    rows = await connection.execute(query.order_by(calls.c.created_at, calls.c.id).limit(_BATCH))
    return list(takewhile(lambda call: is_settled(call, terms, call.now), rows))


def is_settled(call: Any, terms: Terms, now: datetime) -> bool:
    wait, quiet = timedelta(seconds=terms.settle_seconds), now - call.updated_at
    if now - call.created_at > _LONGEST_CALL + wait:
        return True
    if call.deterministic_score is None:
        return False
    if terms.metric == "score" and call.score is None:
        return bool(quiet > _LONGEST_JUDGING + wait)
    return bool(quiet >= wait)


def observation(call: Any, terms: Terms) -> Observation:
    """No call is left out for want of a value: it counts as 0, in either arm."""
    value = min(max(getattr(call, terms.metric) or 0.0, 0.0), 1.0)
    return Observation(call.is_canary, value, bool(call.completed))


def _up_to_the_limit(observations: Iterable[Observation], canary_calls: int) -> Iterator[Observation]:
    """So that a verdict does not depend on how many calls happened to settle together."""
    for each in observations:
        if canary_calls <= 0:
            return
        canary_calls -= each.is_canary
        yield each


async def _count(lifecycle: Lifecycle, trial: Row[Any], terms: Terms, settled: Sequence[Row[Any]]) -> None:
    earlier = msgspec.convert(trial.evidence, Evidence)
    room = terms.max_canary_calls - earlier.canary.calls
    evidence = weigh(
        earlier,
        _up_to_the_limit((observation(call, terms) for call in settled), room),
        share=terms.canary_share,
        completion_margin=terms.completion_margin,
    )
    counted = await lifecycle.connection.execute(
        update(trials)
        .where(trials.c.id == trial.id, trials.c.counted_through.is_not_distinct_from(trial.counted_through))
        .values(
            evidence=msgspec.to_builtins(evidence),
            counted_through=Position.of(settled[-1]).cursor(),
        )
    )
    if not counted.rowcount:
        return
    if (verdict := decision(evidence)) is not None:
        await lifecycle.conclude_trial(verdict.kind, verdict.reason)
    elif (count := progress(evidence).canary_calls) >= terms.max_canary_calls:
        await lifecycle.conclude_trial(
            "inconclusive", f"{count:,} canary calls did not show it to be better."
        )
