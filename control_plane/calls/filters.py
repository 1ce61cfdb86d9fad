"""Which calls a list is about."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal
from uuid import UUID

from sqlalchemy import ColumnElement, case, func, select

from control_plane.calls.search.query import Search
from control_plane.storage.tables import agents, calls
from reducer.judgement import Label

Status = Literal["live", "ended"]
CallBack = Literal["open", "done"]
FalseClaim = Literal["caught", "standing"]

# A call's date. Some sources count their times from the start of the call, and some clocks run ahead.
_IS_START_CREDIBLE = calls.c.started_at.between(datetime(2000, 1, 1, tzinfo=UTC), calls.c.created_at)
BEGAN_AT = case((_IS_START_CREDIBLE, calls.c.started_at), else_=calls.c.created_at).label("began_at")


@dataclass(frozen=True, kw_only=True)
class CallFilter:
    """Both scores are included, and `until` is not. `directive_version` 0 means none."""

    search: Search | None = None
    agent: UUID | None = None
    provider: str | None = None
    provider_call_id: str | None = None
    status: Status | None = None
    finding: str | None = None
    false_claim: FalseClaim | None = None
    needs_call_back: bool | None = None
    call_back: CallBack | None = None
    score_from: float | None = None
    score_to: float | None = None
    label: Label | None = None
    directive_version: int | None = None
    since: datetime | None = None
    until: datetime | None = None
    is_test: bool = False

    def conditions(self) -> list[ColumnElement[bool]]:
        """All but the search."""
        call = calls.c
        conditions = [
            column == value
            for column, value in (
                (call.agent_id, self.agent),
                (call.provider_call_id, self.provider_call_id),
                (call.status, self.status),
                (call.needs_call_back, self.needs_call_back),
                (call.label, self.label),
                (func.coalesce(call.directive_version, 0), self.directive_version),
                (call.is_test, self.is_test),
            )
            if value is not None
        ]
        if self.provider is not None:
            on_it = select(agents.c.id).where(agents.c.definition["provider"].as_string() == self.provider)
            conditions.append(call.agent_id.in_(on_it))
        if self.finding is not None:
            conditions.append(func.array_position(call.finding_kinds, self.finding).is_not(None))
        if self.false_claim is not None:
            conditions.append(call[f"false_claims_{self.false_claim}"] > 0)
        if self.call_back is not None:
            is_done = call.called_back_at.is_not(None)
            conditions.append(is_done if self.call_back == "done" else call.needs_call_back & ~is_done)
        if self.score_from is not None:
            conditions.append(call.score >= self.score_from)
        if self.score_to is not None:
            conditions.append(call.score <= self.score_to)
        if self.since is not None:
            # The second follows from the first, and has an index.
            conditions += [self.since <= BEGAN_AT, self.since <= call.created_at]
        if self.until is not None:
            conditions.append(self.until > BEGAN_AT)
        return conditions
