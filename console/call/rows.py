"""The rows of a timeline. Each holds all that is drawn of it, so equal rows need not be drawn again."""

from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar

from console.call import wording
from console.call.fields import Fields, fields_of
from console.call.flags import Flag
from console.call.margin import Incident
from console.call.wording import Status
from reducer.codec import type_name
from reducer.decisions import unmarked
from reducer.findings import Effect
from reducer.oracle import OracleRun
from reducer.records import ToolRun, Turn
from reducer.state import Whisper

_STILL_WAITING = Status("Running", "neutral")


@dataclass(frozen=True)
class Row:
    kind: ClassVar[str]
    anchor: str
    offset: str | None


@dataclass(frozen=True)
class TurnRow(Row):
    """`new_language` is set where the speaker has changed to it."""

    kind = "turn"
    turn: Turn
    new_language: str | None
    flags: tuple[Flag, ...]

    @property
    def pieces(self) -> list[tuple[str, str | None]]:
        """The text in runs, each with the tone of the finding that quotes it."""
        text = self.turn.text
        quoted = [flag for flag in self.flags if flag.marks_words and flag.finding.quote in text]
        if not quoted:
            return [(text, None)]
        tones: list[str | None] = [None] * len(text)
        for flag in sorted(quoted, key=lambda flag: flag.tone == "bad"):
            start, length = text.index(flag.finding.quote), len(flag.finding.quote)
            tones[start : start + length] = [flag.tone] * length
        runs = groupby(zip(text, tones, strict=True), key=lambda pair: pair[1])
        return [("".join(letter for letter, _ in run), tone) for tone, run in runs]


@dataclass(frozen=True)
class ToolRow(Row):
    """`is_request` where the result has a later row. `flags` are the findings that rest on this run."""

    kind = "tool"
    run: ToolRun
    is_request: bool
    has_call_ended: bool
    flags: tuple[Flag, ...]

    @property
    def status(self) -> Status:
        is_running = self.run.returned is None and not self.has_call_ended
        return _STILL_WAITING if is_running else wording.outcome_of(self.run)

    @property
    def milliseconds(self) -> float | None:
        called, returned = self.run.called, self.run.returned
        if called is None or returned is None or called.at is None or returned.at is None:
            return None
        return 1000 * (returned.at - called.at) if returned.at > called.at else None

    @property
    def arguments(self) -> Fields:
        return fields_of(self.run.arguments)

    @property
    def result(self) -> Fields:
        return fields_of(self.run.result)


@dataclass(frozen=True)
class WhisperRow(Row):
    """`run` is the oracle's, where a model was asked."""

    kind = "whisper"
    whisper: Whisper
    run: OracleRun | None
    seen_effect: Effect | None

    @property
    def text(self) -> str:
        return unmarked(self.whisper.decision.text)

    @property
    def source(self) -> str:
        return wording.SOURCES[self.whisper.decision.source]

    @property
    def occasion(self) -> str:
        return wording.occasion(self.whisper.decision.reason)

    @property
    def delivery(self) -> Status:
        return wording.DELIVERIES[self.whisper.status]

    @property
    def cause(self) -> str | None:
        """Why it has not reached the agent."""
        if self.whisper.status in ("sent", "confirmed") or not self.whisper.detail:
            return None
        return wording.cause_in_words(self.whisper.detail)

    @property
    def effect(self) -> Status | None:
        return wording.EFFECTS.get(self.seen_effect or "unknown")

    @property
    def sending_ms(self) -> float | None:
        sent_at = self.whisper.sent_at
        return None if sent_at is None else max(0.0, 1000 * (sent_at - self.whisper.issued_at))


@dataclass(frozen=True)
class IncidentRow(Row):
    kind = "incident"
    event: Incident

    @property
    def type(self) -> str:
        return type_name(self.event)
