"""Reports: each ended call's grade, and what it rests on."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import select

from control_plane.calls.filters import BEGAN_AT
from control_plane.calls.judgement_view import JudgementView
from control_plane.calls.store import CallRow
from control_plane.calls.views import DeductionView, FindingView, finding_views
from control_plane.grading.selection import Selection
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import calls
from reducer.assignment import Arm
from reducer.judgement import JudgeStatus, Label, ScoreSource
from reducer.state import CallState


class ReportSummary(BaseModel):
    """`label` and `criteria` are after any overruling. `judge_label` is the judge's own."""

    call_id: UUID
    agent_id: UUID
    provider_call_id: str
    created_at: datetime
    score: float | None
    score_source: ScoreSource | None
    label: Label | None
    criteria: dict[str, Label | None]
    overruled: bool
    deterministic_score: float | None
    ground_truth: bool | None
    completed: bool | None
    needs_call_back: bool | None
    finding_kinds: list[str] | None
    judge_status: JudgeStatus | None
    judge_label: Label | None
    judge_reason: str | None
    judge_version: str | None
    judge_model: str | None
    judge_failure: str | None
    is_test: bool
    arm: Arm | None
    directive_version: int | None
    trial_id: UUID | None
    is_canary: bool | None
    outcome: float | None


class ReportDetail(ReportSummary):
    """`replies` has one entry for each vote. `failed_replies` are those of a last attempt that failed."""

    findings: list[FindingView]
    deductions: list[DeductionView]
    fold_version: int
    judgement: JudgementView | None
    prompt: list[dict[str, str]] | None
    replies: list[str]
    failed_replies: list[str]


class Reports:
    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._account_id = account_id

    async def page(self, selection: Selection, after: Position | None, limit: int) -> list[ReportSummary]:
        query = newest_first(select(calls).where(selection.within(self._account_id)), calls, after)
        async with self._database.transaction() as connection:
            return [report_summary(row) for row in await connection.execute(query.limit(limit))]

    async def starts_of(self, reports: list[ReportSummary]) -> dict[UUID, datetime]:
        """When each one's call began, as the list of calls dates it."""
        query = select(calls.c.id, BEGAN_AT).where(calls.c.id.in_([each.call_id for each in reports]))
        async with self._database.transaction() as connection:
            return dict((await connection.execute(query)).tuples().all())


def position_of(report: ReportSummary) -> Position:
    return Position(report.created_at, report.call_id)


def report_summary(row: CallRow) -> ReportSummary:
    judge = row.judge_summary or {}
    named = {f"judge_{name}": judge.get(name) for name in ("label", "reason", "version", "model", "failure")}
    renamed = {"call_id": row.id, "criteria": row.criteria_labels or {}, "overruled": "overruled" in judge}
    return ReportSummary.model_validate(row._asdict() | named | renamed)


def report_detail(row: CallRow, state: CallState) -> ReportDetail:
    report, judgement, failure = state.report, state.judging.judgement, state.judging.failure
    assert report is not None
    return ReportDetail(
        **dict(report_summary(row)),
        findings=finding_views(state, report),
        deductions=[DeductionView.model_validate(deduction) for deduction in report.deductions],
        fold_version=report.fold_version,
        judgement=JudgementView.of(state.judging),
        prompt=list(judgement.prompt) if judgement else None,
        replies=list(judgement.replies) if judgement else [],
        failed_replies=list(failure.replies) if failure else [],
    )
