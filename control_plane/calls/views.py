"""A call as the API shows it."""

from datetime import UTC, datetime
from typing import Any, Literal
from uuid import UUID

import msgspec
from msgspec.structs import asdict
from pydantic import BaseModel, ConfigDict

from adapters.chat_requests import CHAT_CURSOR
from control_plane.calls.judgement_view import JudgeFailureView, JudgementView
from control_plane.calls.store import CallRow
from control_plane.log.projection import summary
from control_plane.log.reader import Stored
from control_plane.log.scrub import CREDENTIAL
from grading.score import grade
from reducer.assignment import Arm
from reducer.codec import current_version, type_name
from reducer.decisions import DecisionKind, DeliveryStatus, Source
from reducer.dismissals import finding_ids
from reducer.events import ControlOffered, CursorMoved, Role
from reducer.findings import Effect, Report
from reducer.judgement import JudgeStatus, Label, ScoreSource
from reducer.ledger import EntryKind
from reducer.oracle import Urgency
from reducer.prompts import OUTLINE_CURSOR
from reducer.records import ToolRun
from reducer.state import CallState, Whisper
from reducer.timeline import timeline, tool_runs, transcript, turn_languages
from reducer.truth.evidence import Outcome

# Each holds a count, then hashes of unmasked words, against which a reader could try guesses.
_HASHING_CURSORS = (CHAT_CURSOR, OUTLINE_CURSOR)


class View(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class CallSummary(View):
    id: UUID
    agent_id: UUID
    provider_call_id: str
    status: Literal["live", "ended"]
    score: float | None
    score_source: ScoreSource | None
    deterministic_score: float | None
    label: Label | None
    judge_status: JudgeStatus | None
    ground_truth: bool | None
    needs_call_back: bool | None
    called_back_at: datetime | None = None
    finding_kinds: list[str] | None
    caller_number: str | None
    is_test: bool
    arm: Arm | None
    directive_version: int | None
    trial_id: UUID | None
    is_canary: bool | None
    completed: bool | None
    outcome: float | None
    started_at: datetime | None
    ended_at: datetime | None
    created_at: datetime


class TurnView(View):
    id: str
    role: Role
    text: str
    language: str | None
    final: bool
    interrupted: bool
    at: datetime | None


class ToolView(View):
    id: str
    name: str
    outcome: Outcome
    action: str
    arguments: Any
    result: Any
    at: datetime | None


class DismissalView(View):
    reason: str
    by: str
    at: datetime


class FindingView(View):
    """A `dismissed` finding counts for nothing."""

    id: str
    kind: str
    reason: str | None
    message_index: int | None
    quote: str
    evidence: str
    turn_id: str | None
    tool_call_id: str | None
    action: str | None
    corrected: bool
    dismissed: bool
    dismissal: DismissalView | None


class DeductionView(View):
    finding: int
    kind: str
    points: float


class WhisperView(View):
    id: str
    text: str
    source: Source
    status: DeliveryStatus
    detail: str | None
    kind: DecisionKind
    reason: str
    silent: bool
    effect: Effect | None
    turn_id: str | None
    tool_call_id: str | None
    issued_at: datetime
    latency_ms: float | None
    confidence: float | None
    emotion: str | None
    language: str | None


class BeliefView(View):
    """The oracle's latest reading of the caller. It is a model's opinion, and nothing verifies it."""

    identity: str | None
    intent: str | None
    emotion: str | None
    language: str | None
    urgency: Urgency


class LedgerEntryView(View):
    id: int
    kind: EntryKind
    topic: str
    value: str
    quote: str
    turn: int
    turn_id: str
    language: str | None
    critical: bool
    supersedes: int | None


class CallDetail(CallSummary):
    """Until the call is graded, `findings` and `deductions` are provisional.

    `ledger` holds the entries that nothing has superseded.
    """

    end_reason: str | None
    recording_url: str | None
    language: str | None
    language_covered: bool
    fold_version: int
    transcript: list[TurnView]
    tools: list[ToolView]
    findings: list[FindingView]
    deductions: list[DeductionView]
    judgement: JudgementView | None
    judge_failure: JudgeFailureView | None
    whispers: list[WhisperView]
    belief: BeliefView | None
    ledger: list[LedgerEntryView]


class EventView(View):
    seq: int
    type: str
    version: int
    seen_at: datetime
    data: dict[str, Any]


def call_detail(row: CallRow, state: CallState) -> CallDetail:
    report = state.report or grade(state)
    moments = timeline(state)
    turns = transcript(moments)
    return CallDetail(
        **(dict(CallSummary.model_validate(row)) | summary(state)),
        end_reason=state.end_reason,
        recording_url=state.recording_url,
        language=report.language,
        language_covered=report.language_covered,
        fold_version=report.fold_version,
        transcript=[
            TurnView(
                id=turn.id,
                role=turn.role,
                text=turn.text,
                language=language,
                final=turn.final,
                interrupted=turn.interrupted,
                at=_time(turn.place.at),
            )
            for turn, language in zip(turns, turn_languages(turns), strict=True)
        ],
        tools=[_tool(run) for run in tool_runs(moments)],
        findings=finding_views(state, report),
        deductions=[DeductionView.model_validate(deduction) for deduction in report.deductions],
        judgement=JudgementView.of(state.judging),
        judge_failure=JudgeFailureView.of(state.judging),
        whispers=[whisper_view(whisper, report) for whisper in state.whispers_in_order()],
        belief=BeliefView.model_validate(state.oracle.belief) if state.oracle.belief else None,
        ledger=[LedgerEntryView.model_validate(entry) for entry in state.ledger.standing],
    )


def finding_views(state: CallState, report: Report) -> list[FindingView]:
    return [
        FindingView.model_validate(asdict(finding) | {"id": name, "dismissal": state.dismissals.get(name)})
        for finding, name in zip(report.findings, finding_ids(state, report.findings), strict=True)
    ]


def whisper_view(whisper: Whisper, report: Report | None) -> WhisperView:
    decision = whisper.decision
    return WhisperView(
        id=whisper.id,
        text=decision.text,
        source=decision.source,
        status=whisper.status,
        detail=whisper.detail,
        kind=decision.kind,
        reason=decision.reason,
        silent=whisper.silent and decision.kind != "nudge",
        effect=report.whisper_effects.get(whisper.id) if report else None,
        turn_id=decision.turn_id,
        tool_call_id=decision.tool_call_id,
        issued_at=datetime.fromtimestamp(whisper.issued_at, UTC),
        latency_ms=whisper.sent_at and round(1000 * (whisper.sent_at - whisper.issued_at), 1),
        confidence=decision.confidence,
        emotion=decision.emotion,
        language=decision.language,
    )


def event_view(stored: Stored) -> EventView:
    event, name = stored.event, type_name(stored.event)
    data = {key: value for key, value in msgspec.to_builtins(event).items() if key not in ("type", "seen_at")}
    if isinstance(event, CursorMoved) and event.name in _HASHING_CURSORS and event.value:
        data["value"] = event.value[:1]
    return EventView(
        seq=stored.seq,
        type=name,
        version=current_version(name),
        seen_at=datetime.fromtimestamp(event.seen_at, UTC),
        data={"address": CREDENTIAL} if isinstance(event, ControlOffered) else data,
    )


def _tool(run: ToolRun) -> ToolView:
    return ToolView(
        id=run.id,
        name=run.name,
        outcome=run.outcome,
        action=run.profile.action,
        arguments=run.arguments,
        result=run.result,
        at=_time(run.place.at),
    )


def _time(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
