"""Directives, trials and steps as the API shows them."""

from collections.abc import Mapping
from datetime import datetime
from difflib import SequenceMatcher
from typing import Any, Literal
from uuid import UUID

import msgspec
from sqlalchemy import Row

from control_plane.calls.views import View
from control_plane.directives.lifecycle import Actor, Happening, Status, TrialStatus
from control_plane.directives.optimizing import StepStatus, Trigger
from control_plane.directives.settings import Terms
from optimizer.brief import Measured
from optimizer.promotion import Evidence, Progress, progress
from reducer.judgement import ScoreSource


class DirectiveView(View):
    version: int
    text: str
    rationale: str | None
    origin: Literal["operator", "critic"]
    status: Status
    parent_version: int | None
    step_id: UUID | None
    created_at: datetime
    measured: Measured | None


class TrialView(View):
    id: UUID
    version: int
    control_version: int | None
    terms: Terms
    status: TrialStatus
    reason: str | None
    progress: Progress
    created_at: datetime
    ended_at: datetime | None


class StandingView(View):
    active: DirectiveView | None
    is_pinned: bool
    trial: TrialView | None
    proposed: list[DirectiveView]


class HappeningView(View):
    """`active_version` is what calls got from then on."""

    kind: Happening
    version: int | None
    active_version: int | None
    by: Actor
    reason: str | None
    created_at: datetime


class StepView(View):
    id: UUID
    trigger: Trigger
    status: StepStatus
    detail: str | None
    version: int | None
    model: str | None
    prompt_version: int | None
    reports_read: int
    created_at: datetime
    ended_at: datetime | None


class ReportRead(View):
    """`through_seq` is how far the call's log then went."""

    call_id: UUID
    through_seq: int
    score: float
    score_source: ScoreSource


class StepDetail(StepView):
    """`reports` lacks the calls that have since been erased."""

    reports: list[ReportRead]


class Piece(View):
    change: Literal["kept", "removed", "added"]
    text: str


class Comparison(View):
    """`trials` are those that set one of the two against the other."""

    before: DirectiveView
    after: DirectiveView
    diff: list[Piece]
    trials: list[TrialView]


def directive_view(row: Row[Any], measured: Mapping[int | None, Measured]) -> DirectiveView:
    return DirectiveView.model_validate({**row._mapping, "measured": measured.get(row.version)})


def trial_view(row: Row[Any]) -> TrialView:
    return TrialView.model_validate(
        {**row._mapping, "progress": progress(msgspec.convert(row.evidence, Evidence))}
    )


def word_diff(before: str, after: str) -> list[Piece]:
    old, new = before.split(), after.split()
    pieces = []
    for tag, old_from, old_to, new_from, new_to in SequenceMatcher(
        None, old, new, autojunk=False
    ).get_opcodes():
        if old_to > old_from:
            pieces.append(
                Piece(change="kept" if tag == "equal" else "removed", text=" ".join(old[old_from:old_to]))
            )
        if new_to > new_from and tag != "equal":
            pieces.append(Piece(change="added", text=" ".join(new[new_from:new_to])))
    return pieces
