"""The canonical events. A type's tag and field names are stored in the log, so they never change."""

from typing import Any, Literal

from msgspec import Struct

from reducer.assignment import Assignment
from reducer.config import CallConfig, Sight
from reducer.decisions import Decision, DeliveryStatus
from reducer.findings import Report
from reducer.judgement import JudgeFailure, Judgement, Label
from reducer.ledger import Distillation
from reducer.oracle import OracleRun
from reducer.prompts import PromptRecord
from reducer.usage import Usage

Role = Literal["caller", "agent"]


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    """`at` is the source's own time and `seen_at` ours, both in epoch seconds.

    Only `at` can reach a score. `seen_at` drives the live timers.
    """

    at: float | None = None
    seen_at: float = 0.0


class Placed(Event, frozen=True, kw_only=True):
    """An event with a place in the conversation.

    `position` is its rank in the source's own list, where there is one. `on_record` marks an item of the
    platform's history, which may repeat what a live stream has already reported.
    """

    position: float | None = None
    on_record: bool = False


class CallStarted(Event, frozen=True, kw_only=True, tag="call.started"):
    caller_number: str | None = None
    agent_number: str | None = None


class CallEnded(Event, frozen=True, kw_only=True, tag="call.ended"):
    reason: str | None = None


class Speech(Placed, frozen=True, kw_only=True, tag="speech"):
    """The whole text of one turn so far, never a delta.

    A later event with the same `turn_id` replaces it, unless its `revision` is lower or it is a partial
    after a final. A partial with no id is a draft: reflexes see it, the transcript does not.
    Give `ended_at` only when `at` is the start of the speech.
    """

    role: Role
    text: str
    final: bool = True
    turn_id: str | None = None
    revision: int = 0
    ended_at: float | None = None
    interrupted: bool = False
    language: str | None = None


class SpeechWithdrawn(Event, frozen=True, kw_only=True, tag="speech.withdrawn"):
    turn_id: str


class Speaking(Event, frozen=True, kw_only=True, tag="speaking"):
    role: Role
    active: bool


class Interrupted(Event, frozen=True, kw_only=True, tag="interrupted"):
    """The caller cut the agent off. Without a `turn_id` no turn is marked."""

    turn_id: str | None = None


class ToolCalled(Placed, frozen=True, kw_only=True, tag="tool.called"):
    tool_call_id: str
    name: str
    arguments: Any = None


class ToolReturned(Placed, frozen=True, kw_only=True, tag="tool.returned"):
    """`result` is the body as the tool gave it, or None where the platform hides it.

    `status` is the platform's own word: `ok` vouches for the transport only, and the body is still read;
    `unknown` says that even a clean-looking body proves nothing.
    """

    tool_call_id: str
    name: str | None = None
    result: Any = None
    status: Literal["ok", "error", "cancelled", "pending", "unknown"] | None = None


class RecordingAvailable(Event, frozen=True, kw_only=True, tag="recording"):
    url: str


class PlatformError(Event, frozen=True, kw_only=True, tag="error"):
    message: str
    code: str | None = None


class Unrecognised(Event, frozen=True, kw_only=True, tag="unrecognised"):
    """A well-formed message of a type that its adapter does not know. It is accepted and counted."""

    name: str


class HistorySeen(Event, frozen=True, kw_only=True, tag="history.seen"):
    """The log now holds all of a cumulative history. A snapshot of lower `rank` is out of date."""

    rank: tuple[float, ...]


class CursorMoved(Event, frozen=True, kw_only=True, tag="cursor.moved"):
    """Something an adapter must remember between messages. A `value` of None forgets it."""

    name: str
    value: Any = None


class ControlOffered(Event, frozen=True, kw_only=True, tag="control.offered"):
    """Where whispers for this call go. The address is a credential and is encrypted before it is stored."""

    address: str


class Configured(Event, frozen=True, kw_only=True, tag="configured"):
    """A call's first one carries its `assignment`."""

    config: CallConfig
    provider_call_id: str | None = None
    assignment: Assignment | None = None


class SightLearned(Event, frozen=True, kw_only=True, tag="sight.learned"):
    """This call shows more or less than is usual on its platform, as by the way in which it reaches us."""

    sight: Sight


class LogGap(Event, frozen=True, kw_only=True, tag="log.gap"):
    """Some of this call's input was not stored. With `refused` that is only possible.

    A message was malformed, or a node died while the call was live.
    """

    refused: bool = False


class Tick(Event, frozen=True, kw_only=True, tag="tick"):
    """A timer that Σ asked for has run out."""


class WhisperIssued(Event, frozen=True, kw_only=True, tag="whisper.issued"):
    whisper_id: str
    decision: Decision


class WhisperUpdated(Event, frozen=True, kw_only=True, tag="whisper.updated"):
    whisper_id: str
    status: DeliveryStatus
    detail: str | None = None
    silent: bool = True


class ModelUsed(Event, frozen=True, kw_only=True, tag="model.used"):
    usage: Usage


class OracleRan(Event, frozen=True, kw_only=True, tag="oracle.ran"):
    run: OracleRun


class LedgerDistilled(Event, frozen=True, kw_only=True, tag="ledger.distilled"):
    distillation: Distillation


class PromptSent(Event, frozen=True, kw_only=True, tag="prompt.sent"):
    record: PromptRecord


class CallGraded(Event, frozen=True, kw_only=True, tag="call.graded"):
    report: Report


class JudgementDue(Event, frozen=True, kw_only=True, tag="judgement.due"):
    """A model is to judge the conversation whose digest is `basis`. `is_requested`: a person asked."""

    basis: str
    not_before: float
    criteria: tuple[str, ...] = ()
    is_requested: bool = False


class CallJudged(Event, frozen=True, kw_only=True, tag="call.judged"):
    judgement: Judgement


class JudgeFailed(Event, frozen=True, kw_only=True, tag="judge.failed"):
    """Without a `retry_at`, this model is not asked again until a person says so."""

    failure: JudgeFailure
    retry_at: float | None = None


class JudgementDropped(Event, frozen=True, kw_only=True, tag="judgement.dropped"):
    """No judgement is owed after all. The deterministic score stands, unless this `keeps_last` judgement."""

    cause: str
    keeps_last: bool = False


class LabelOverruled(Event, frozen=True, kw_only=True, tag="label.overruled"):
    """A person's label for a criterion, or else overall. A `label` of None takes it back."""

    label: Label | None
    reason: str
    criterion: str | None = None
    by: str | None = None


class OutcomePosted(Event, frozen=True, kw_only=True, tag="outcome.posted"):
    """What the call was worth, by the operator's word. The latest stands, and None takes it back."""

    value: float | None


class CallBackMarked(Event, frozen=True, kw_only=True, tag="call_back.marked"):
    """A person has called the caller back, or takes that word back."""

    is_done: bool


class FindingDismissed(Event, frozen=True, kw_only=True, tag="finding.dismissed"):
    """A person calls a finding a false alarm. The latest reason stands."""

    finding_id: str
    reason: str
    by: str


class DismissalWithdrawn(Event, frozen=True, kw_only=True, tag="dismissal.withdrawn"):
    finding_id: str
    by: str


SourceEvent = (
    CallStarted
    | CallEnded
    | Speech
    | SpeechWithdrawn
    | Speaking
    | Interrupted
    | ToolCalled
    | ToolReturned
    | RecordingAvailable
    | PlatformError
)
AnyEvent = (
    SourceEvent
    | Unrecognised
    | HistorySeen
    | CursorMoved
    | ControlOffered
    | Configured
    | SightLearned
    | LogGap
    | Tick
    | WhisperIssued
    | WhisperUpdated
    | ModelUsed
    | OracleRan
    | LedgerDistilled
    | PromptSent
    | CallGraded
    | JudgementDue
    | CallJudged
    | JudgeFailed
    | JudgementDropped
    | LabelOverruled
    | OutcomePosted
    | CallBackMarked
    | FindingDismissed
    | DismissalWithdrawn
)
