"""Which ended calls a distribution, a list of reports or an agreement is about."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from sqlalchemy import ColumnElement, and_, func

from control_plane.storage.tables import calls
from reducer.assignment import Arm
from reducer.judgement import ScoreSource

TrialArm = Literal["canary", "control"]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Test calls and production calls are never selected together. `directive_version` 0 means none."""

    agent: UUID | None = None
    criterion: str | None = None
    directive_version: int | None = None
    since: datetime | None = None
    until: datetime | None = None
    arm: Arm | TrialArm | None = None
    trial: UUID | None = None
    source: ScoreSource | None = None
    is_test: bool = False

    def within(self, account_id: UUID) -> ColumnElement[bool]:
        call = calls.c
        conditions = [call.account_id == account_id, call.status == "ended", call.is_test == self.is_test]
        for column, value in (
            (call.agent_id, self.agent),
            (call.trial_id, self.trial),
            (func.coalesce(call.directive_version, 0), self.directive_version),
        ):
            if value is not None:
                conditions.append(column == value)
        if self.since is not None:
            conditions.append(call.created_at >= self.since)
        if self.until is not None:
            conditions.append(call.created_at < self.until)
        if self.criterion is not None:
            conditions.append(call.criteria_labels.has_key(self.criterion))
        if self.arm in ("canary", "control"):
            conditions += [call.trial_id.is_not(None), call.is_canary == (self.arm == "canary")]
        elif self.arm is not None:
            conditions.append(call.arm == self.arm)
        if self.source is not None:
            # An ungraded call goes with the source that it waits for.
            is_for_the_judge = call.judge_status.is_not(None)
            conditions.append(is_for_the_judge if self.source == "judged" else ~is_for_the_judge)
        return and_(*conditions)
