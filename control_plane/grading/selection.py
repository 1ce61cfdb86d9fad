"""Which ended calls a distribution, a list of reports or an agreement is about."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from sqlalchemy import ColumnElement, Numeric, Text, and_, cast, func

from control_plane.calls.filters import BEGAN_AT
from control_plane.storage.tables import calls
from grading.ssr.table import BUCKETS, LABELS, buckets_of
from reducer.assignment import Arm
from reducer.judgement import Label, ScoreSource

TrialArm = Literal["canary", "control"]
DatedBy = Literal["arrival", "start"]
Review = Literal["unreviewed", "confirmed", "overruled"]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Test calls and production calls are never selected together. `directive_version` 0 means none."""

    agent: UUID | None = None
    criterion: str | None = None
    directive_version: int | None = None
    since: datetime | None = None
    until: datetime | None = None
    dated_by: DatedBy = "arrival"
    arm: Arm | TrialArm | None = None
    trial: UUID | None = None
    source: ScoreSource | None = None
    label: Label | None = None
    bucket: int | None = None
    review: Review | None = None
    is_graded: bool | None = None
    is_test: bool = False

    @property
    def date(self) -> ColumnElement[datetime]:
        return BEGAN_AT.element if self.dated_by == "start" else calls.c.created_at

    @property
    def standing_label(self) -> ColumnElement[str]:
        """The criterion's if there is one, and otherwise the overall one."""
        return calls.c.label if self.criterion is None else calls.c.criteria_labels[self.criterion].astext

    def within(self, account_id: UUID) -> ColumnElement[bool]:
        call = calls.c
        conditions = [call.account_id == account_id, call.status == "ended", call.is_test == self.is_test]
        for column, value in (
            (call.agent_id, self.agent),
            (call.trial_id, self.trial),
            (func.coalesce(call.directive_version, 0), self.directive_version),
            (self.standing_label, self.label),
            (call.score.is_not(None), self.is_graded),
        ):
            if value is not None:
                conditions.append(column == value)
        if self.since is not None:
            conditions.append(self.date >= self.since)
        if self.until is not None:
            conditions.append(self.date < self.until)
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
        if self.bucket is not None:
            conditions.append(self._adds_to(self.bucket))
        if self.review is not None:
            conditions.append(self._has_had(self.review))
        return and_(*conditions)

    def _adds_to(self, bucket: int) -> ColumnElement[bool]:
        """As `grading.distribution` counts: a score falls in one bucket, and a label in several."""
        tenths = func.floor(func.round(cast(calls.c.score * BUCKETS, Numeric), 9))
        is_inside = tenths >= bucket if bucket == BUCKETS - 1 else tenths == bucket
        spread_over_it = [label for label in LABELS if buckets_of(label)[bucket]]
        return self.standing_label.in_(spread_over_it) | (calls.c.label.is_(None) & is_inside)

    def _has_had(self, review: Review) -> ColumnElement[bool]:
        """Of the criterion's label if there is one, and otherwise of any of the call's."""
        reviews, judge = calls.c.label_reviews, calls.c.judge_summary
        if self.criterion is None:
            is_reviewed, is_overruled = reviews.is_not(None), judge.has_key("overruled")
        else:
            # A review is kept for each model that has judged the call, and the last one's stands.
            agreeing = func.jsonb_build_object(
                *("criterion", cast(self.criterion, Text), "judge", self.standing_label),
                *("model", judge["model"], "version", judge["version"]),
            )
            is_reviewed = reviews.contains([{"criterion": self.criterion}]).is_(True)
            is_overruled = is_reviewed & ~reviews.contains(func.jsonb_build_array(agreeing))
        had = {
            "unreviewed": ~is_reviewed,
            "confirmed": is_reviewed & ~is_overruled,
            "overruled": is_overruled,
        }
        return and_(calls.c.label.is_not(None), had[review])
