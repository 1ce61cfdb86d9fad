"""When a call's grade changed, and since when a false claim has stood. Σ says only how things stand now."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from control_plane.grading.standing_grade import Grade, grade_of
from control_plane.log.reader import read_events
from control_plane.storage.database import Database
from reducer.events import Event
from reducer.fold import fold
from reducer.state import CallState


class Graded(NamedTuple):
    grade: Grade
    state: CallState


class Verdicts:
    """Each of `grades` has the Σ that first gave it, and `claimed` is the Σ that first had the claim."""

    def __init__(self) -> None:
        self.state = CallState()
        self.grades: list[Graded] = []
        self.claimed: CallState | None = None
        self._changed_at = 0.0

    def follow(self, events: Sequence[Event]) -> None:
        """The events of one change share a time, and what holds only between them never held."""
        for event in events:
            if event.seen_at != self._changed_at:
                self.settle()
            self.state, self._changed_at = fold(self.state, event), event.seen_at

    def settle(self) -> None:
        grade = grade_of(self.state)
        if grade is not None and not is_same_grade(grade, self.grades[-1].grade if self.grades else None):
            self.grades.append(Graded(grade, self.state))
        if has_false_claim(self.state):
            self.claimed = self.claimed or self.state
        # A claim that is dismissed and then counts again is the same news, and keeps its date.
        elif not _has_dismissed_claim(self.state):
            self.claimed = None


async def read_verdicts(database: Database, call_id: UUID) -> Verdicts:
    verdicts = Verdicts()
    while page := await read_events(database, call_id, verdicts.state.seq):
        verdicts.follow([stored.event for stored in page])
    verdicts.settle()
    return verdicts


def is_same_grade(grade: Grade, other: Grade | None) -> bool:
    return other is not None and all(
        getattr(grade, name) == getattr(other, name) for name in ("score", "source", "label", "criteria")
    )


def _has_dismissed_claim(state: CallState) -> bool:
    findings = state.report.findings if state.report else ()
    return any(each.dismissed and each.kind == "unbacked_claim" and not each.corrected for each in findings)


def has_false_claim(state: CallState) -> bool:
    return state.report is not None and state.report.needs_call_back
