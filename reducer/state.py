"""Σ: all that is known of one call. Immutable with shared structure, so a step costs the same throughout."""

from typing import Any

from immutables import Map
from msgspec import Struct

from reducer.assignment import Assignment
from reducer.config import CallConfig, Sight, ToolsSeen
from reducer.decisions import Decision, DeliveryStatus
from reducer.events import Role
from reducer.findings import Dismissal, Report
from reducer.judgement import Judging
from reducer.ledger import Ledger
from reducer.oracle import OracleState
from reducer.records import Place, ToolRun, Turn
from reducer.truth.evidence import Outcome
from reducer.usage import Spending


class ActionTruth(Struct, frozen=True, kw_only=True):
    """Where one kind of action (book, cancel, send…) stands, by the tools' own word."""

    outcome: Outcome
    latest_run: str
    verified_run: str | None = None


class Whisper(Struct, frozen=True, kw_only=True):
    id: str
    decision: Decision
    issued_at: float
    arrival: int
    status: DeliveryStatus = "issued"
    detail: str | None = None
    sent_at: float | None = None
    silent: bool = True


class HeldTurn(Struct, frozen=True):
    """An agent turn to be judged again once late tool results have had time to arrive."""

    turn_id: str
    until: float


class Floor(Struct, frozen=True, kw_only=True):
    """Who is speaking, and since when the agent has owed the caller a word, on our clock."""

    speaker: Role | None = None
    owed: bool = False
    since: float = 0.0
    stretch: int = 0
    overdue: bool = False


class CallState(Struct, frozen=True, kw_only=True):
    seq: int = 0
    now: float = 0.0
    config: CallConfig = CallConfig()
    assignment: Assignment | None = None

    provider_call_id: str | None = None
    started: bool = False
    started_at: float | None = None
    caller_number: str | None = None
    agent_number: str | None = None
    ended: bool = False
    ended_at: float | None = None
    end_reason: str | None = None
    recording_url: str | None = None

    turns: Map[str, Turn] = Map()
    drafts: Map[Role, Turn] = Map()
    runs: Map[str, ToolRun] = Map()
    actions: Map[str, ActionTruth] = Map()

    # Bounded windows, oldest first. Live judgement reads only these.
    recent_turns: tuple[str, ...] = ()
    recent_reads: tuple[str, ...] = ()
    recent_writes: tuple[str, ...] = ()
    held: tuple[HeldTurn, ...] = ()
    released: tuple[str, ...] = ()
    floor: Floor = Floor()

    whispers: Map[str, Whisper] = Map()
    subjects: Map[str, str] = Map()
    waiting: tuple[str, ...] = ()

    oracle: OracleState = OracleState()
    ledger: Ledger = Ledger()
    spending: Spending = Spending()

    history_rank: tuple[float, ...] = ()
    history_count: int = 0
    history_place: Place | None = None
    cursor: Map[str, Any] = Map()
    control: str | None = None
    learned_sight: Sight | None = None
    has_gap: bool = False
    may_have_gap: bool = False
    report: Report | None = None
    dismissals: Map[str, Dismissal] = Map()
    judging: Judging = Judging()
    outcome: float | None = None
    called_back_at: float | None = None

    @property
    def is_test(self) -> bool:
        return self.assignment is not None and self.assignment.is_test

    @property
    def sight(self) -> Sight:
        return self.learned_sight or self.config.sight

    @property
    def tools_seen(self) -> ToolsSeen:
        if self.has_gap or not (self.sight.tool_results or self.config.tools_report):
            return "none"
        is_partial = self.sight.partial and not self.config.tools_report
        return "some" if is_partial or self.may_have_gap else "all"

    @property
    def sees_tools(self) -> bool:
        """Whether a missing tool result means that there was none."""
        return self.tools_seen == "all"

    def latest_turn(self, role: Role | None = None) -> Turn | None:
        for turn_id in reversed(self.recent_turns):
            turn = self.turns[turn_id]
            if role is None or turn.role == role:
                return turn
        return None

    def recent_admissions(self) -> list[Turn]:
        """Turns in which the agent owned up to a failure."""
        turns = (self.turns[turn_id] for turn_id in self.recent_turns)
        return [turn for turn in turns if turn.reading.admits_failure]

    def recent_runs(self) -> list[ToolRun]:
        return [self.runs[run_id] for run_id in self.recent_reads + self.recent_writes]

    def whispers_in_order(self) -> list[Whisper]:
        return sorted(self.whispers.values(), key=lambda whisper: whisper.arrival)


def remember(window: tuple[str, ...], item: str, size: int) -> tuple[str, ...]:
    return window if item in window else (*window[1 - size :], item)


def forget(window: tuple[str, ...], item: str) -> tuple[str, ...]:
    return tuple(kept for kept in window if kept != item) if item in window else window
