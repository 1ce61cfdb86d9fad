"""A call as its page tells it: the timeline, the findings, the actions, the belief and the ledger.

It needs only a Σ, so a call that was never stored can be shown too:

    story = story_of(state)                         # in a thread: it reads the whole call

    <link rel="stylesheet" href="{{ asset('call/story.css') }}">
    {% import "call/timeline.html" as timeline with context %}
    {% import "call/panels.html" as panels with context %}
    {{ timeline.timeline(story) }}                  # goes in a flush card
    {{ panels.findings(story) }} {{ panels.actions(story) }}
    {{ panels.belief(story) }} {{ panels.ledger(story) }}

Each panel is a card. Without the `api` of a stored call, none has a button.
Give a `Margin` of the events for platform errors, and for offsets where the events have no `at`.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from console.call import wording
from console.call.citations import Citation, Citations
from console.call.flags import Flag, flags_of
from console.call.margin import Margin
from console.call.order import Clock, Item, in_order
from console.call.rows import IncidentRow, Row, ToolRow, TurnRow, WhisperRow
from console.frame.formats import anchor
from console.frame.words import in_words
from grading.score import grade
from reducer.events import OracleRan, Role
from reducer.findings import Report
from reducer.ledger import Entry
from reducer.oracle import OracleRun
from reducer.records import Called, Returned, Turn
from reducer.state import CallState, Whisper
from reducer.timeline import live_copies, timeline, transcript

ROWS_IN_A_PART = 20
MOST_PARTS = 20

_FINDINGS_ALWAYS_LISTED = 30


class Action(NamedTuple):
    """`earlier_success` is the anchor of a run that went through before the latest one did not."""

    name: str
    status: wording.Status
    tool: str
    anchor: str
    earlier_success: str | None


class Fact(NamedTuple):
    entry: Entry
    citation: Citation | None
    successor: Entry | None


@dataclass(frozen=True)
class Story:
    """`parts` hold the rows in view. Of many `flags`, only the first and those in view are `listed`."""

    state: CallState
    report: Report
    parts: dict[int, list[Row]]
    rows_before: int
    rows_after: int
    flags: list[Flag]
    listed: list[Flag]
    actions: list[Action]
    facts: list[Fact]
    ledger_model: str | None
    quiet_runs: list[OracleRun]
    belief_model: str | None
    belief_citation: Citation | None
    citations: Citations

    language_name = staticmethod(wording.language_name)


def story_of(state: CallState, margin: Margin | None = None, around: str | None = None) -> Story:
    """A long call is shown in part: around the row with that anchor, or else at its end."""
    margin = margin or Margin()
    report = state.report or grade(state)
    moments, copies = timeline(state), live_copies(state)
    turns, clock = transcript(moments), Clock(state, moments, margin)
    items = in_order(state, moments, copies, margin)
    flags = flags_of(state, report)
    citations = Citations(turns, copies, clock)

    numbers = _parts_in_view(items, around)
    maker = _RowMaker(state, report, margin, clock, flags, _language_changes(turns))
    parts = {
        number: [maker.row(item) for item in items[number * ROWS_IN_A_PART : (number + 1) * ROWS_IN_A_PART]]
        for number in numbers
    }
    in_view = {row.anchor for rows in parts.values() for row in rows}
    quiet_runs = [item.subject.run for item in items if isinstance(item.subject, OracleRan)]
    believing = [run for run in (*quiet_runs, *state.oracle.notes) if run.belief]
    source = max(believing, key=lambda run: run.through_seq, default=None)
    successors = {entry.supersedes: entry for entry in state.ledger.entries}
    is_distilled = any(entry.origin == "distiller" for entry in state.ledger.entries)
    return Story(
        state=state,
        report=report,
        parts=parts,
        rows_before=numbers.start * ROWS_IN_A_PART,
        rows_after=max(0, len(items) - numbers.stop * ROWS_IN_A_PART),
        flags=flags,
        listed=[
            flag
            for index, flag in enumerate(flags)
            if index < _FINDINGS_ALWAYS_LISTED or (flag.turn or flag.tool) in in_view
        ],
        actions=_actions(state),
        facts=[
            Fact(entry, citations.of_turn(entry.turn_id, entry.quote), successors.get(entry.id))
            for entry in state.ledger.entries
        ],
        ledger_model=margin.models_by_role.get("distiller") if is_distilled else None,
        quiet_runs=quiet_runs,
        belief_model=source.usage.model if source and source.usage else None,
        belief_citation=citations.of_caller_by(source.through_seq) if source else None,
        citations=citations,
    )


def _parts_in_view(items: list[Item], around: str | None) -> range:
    count = -(-len(items) // ROWS_IN_A_PART)
    first = count - MOST_PARTS
    if around and first > 0:
        index = next((index for index, item in enumerate(items) if item.anchor == around), len(items))
        first = min(first, index // ROWS_IN_A_PART - MOST_PARTS // 2)
    first = max(first, 0)
    return range(first, min(count, first + MOST_PARTS))


def _language_changes(turns: list[Turn]) -> dict[str, str]:
    spoken: dict[Role, str] = {}
    changes = {}
    for turn in turns:
        if turn.language:
            language = wording.language_name(turn.language)
            if spoken.get(turn.role, next(iter(spoken.values()), language)) != language:
                changes[turn.id] = language
            spoken[turn.role] = language
    return changes


def _actions(state: CallState) -> list[Action]:
    return [
        Action(
            name=wording.ACTIONS.get(action) or in_words(action),
            status=wording.OUTCOMES[truth.outcome],
            tool=state.runs[truth.latest_run].name,
            anchor=anchor("tool", truth.latest_run),
            earlier_success=anchor("tool", truth.verified_run)
            if truth.verified_run and truth.outcome != "succeeded"
            else None,
        )
        for action, truth in sorted(state.actions.items())
    ]


class _RowMaker:
    def __init__(
        self,
        state: CallState,
        report: Report,
        margin: Margin,
        clock: Clock,
        flags: list[Flag],
        languages: dict[str, str],
    ) -> None:
        self._has_ended = state.ended
        self._effects = report.whisper_effects
        self._clock = clock
        self._languages = languages
        self._runs = {run.whisper_id: run for run in state.oracle.notes} | margin.runs_by_whisper
        self._flags: defaultdict[str | None, tuple[Flag, ...]] = defaultdict(tuple)
        for flag in flags:
            for place in (flag.turn, flag.tool):
                self._flags[place] += (flag,)

    def row(self, item: Item) -> Row:
        name, offset, subject = item.anchor, self._clock.offset(item.place), item.subject
        if isinstance(subject, Turn):
            return TurnRow(name, offset, subject, self._languages.get(subject.id), self._flags[name])
        if isinstance(subject, Called | Returned):
            is_request = isinstance(subject, Called) and subject.run.returned is not None
            return ToolRow(name, offset, subject.run, is_request, self._has_ended, self._flags[name])
        if isinstance(subject, Whisper):
            return WhisperRow(
                name, offset, subject, self._runs.get(subject.id), self._effects.get(subject.id)
            )
        return IncidentRow(name, offset, subject)
