"""Summing up the calls that took part in a holdout."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Double, Integer, RowMapping, Select, cast, func, select

from control_plane.storage.database import Database
from control_plane.storage.tables import calls
from grading.intervals import Sample
from grading.lift import Lift, Stratum, lift


def _rate(condition: ColumnElement[Any]) -> ColumnElement[Any]:
    return cast(cast(condition, Integer), Double)


# Whether a call is judged depends on what happened in it, so only the deterministic score is compared.
_MEASURES: dict[str, ColumnElement[Any]] = {
    "score": calls.c.deterministic_score,
    "false_claim_rate": _rate(func.array_position(calls.c.finding_kinds, "unbacked_claim").is_not(None)),
    "standing_false_claim_rate": _rate(calls.c.needs_call_back),
    "completion_rate": _rate(calls.c.completed),
    "outcome": calls.c.outcome,
    "outcome_posted_rate": _rate(calls.c.outcome.is_not(None)),
}
_UNBOUNDED = "outcome"
_SOME_OUTCOMES_MISSING = (
    "Calls with no outcome are left out of `outcome`. If supervision changes which calls get one, that"
    " difference is biased, and its interval does not allow for it. Post an outcome for every call."
)


class ByArm(BaseModel):
    supervised: int = 0
    holdout: int = 0


class LiftReport(BaseModel):
    calls: ByArm
    missing_outcomes: ByArm
    warning: str | None
    score: Lift
    false_claim_rate: Lift
    standing_false_claim_rate: Lift
    completion_rate: Lift
    outcome: Lift
    outcome_posted_rate: Lift


async def lift_report(
    database: Database, account_id: UUID, agent: UUID | None, since: datetime | None, until: datetime | None
) -> LiftReport:
    query = _sums().where(calls.c.account_id == account_id)
    if agent is not None:
        query = query.where(calls.c.agent_id == agent)
    if since is not None:
        query = query.where(calls.c.created_at >= since)
    if until is not None:
        query = query.where(calls.c.created_at < until)
    async with database.transaction() as connection:
        rows = (await connection.execute(query)).mappings().all()
    counted: Counter[str] = Counter()
    missing: Counter[str] = Counter()
    for row in rows:
        counted[row["arm"]] += row["score_size"]
        missing[row["arm"]] += row["score_size"] - row["outcome_size"]
    return LiftReport(
        calls=ByArm(**counted),
        missing_outcomes=ByArm(**missing),
        warning=_SOME_OUTCOMES_MISSING if 0 < missing.total() < counted.total() else None,
        **{name: lift(_strata(rows, name), is_bounded=name != _UNBOUNDED) for name in _MEASURES},
    )


def _sums() -> Select[Any]:
    """A row for each arm of each stratum."""
    keys = (calls.c.agent_id, calls.c.holdout_share, calls.c.arm)
    columns: list[ColumnElement[Any]] = [
        func.min(calls.c.outcome).label("lowest"),
        func.max(calls.c.outcome).label("highest"),
    ]
    for name, value in _MEASURES.items():
        columns += [
            func.count(value).label(f"{name}_size"),
            func.avg(value).label(f"{name}_mean"),
            func.var_samp(value).label(f"{name}_variance"),
        ]
    return (
        select(*keys, *columns)
        .where(
            calls.c.arm.in_(Stratum._fields),
            calls.c.holdout_share > 0,
            calls.c.holdout_share < 1,
            calls.c.is_test.is_not(True),
            calls.c.deterministic_score.is_not(None),
        )
        .group_by(*keys)
        .order_by(*keys)
    )


def _strata(rows: Sequence[RowMapping], measure: str) -> list[Stratum]:
    arms: defaultdict[tuple[UUID, float], dict[str, Sample]] = defaultdict(dict)
    for row in rows:
        if size := row[f"{measure}_size"]:
            reach = (row["lowest"], row["highest"]) if measure == _UNBOUNDED else (0.0, 1.0)
            sample = Sample(size, row[f"{measure}_mean"], row[f"{measure}_variance"] or 0.0, *reach)
            arms[row["agent_id"], row["holdout_share"]][row["arm"]] = sample
    return [Stratum(**each) for each in arms.values()]
