"""Asking for a call's news to be announced. This is all that a call's own path does for it."""

from control_plane.grading.standing_grade import grade_of
from control_plane.log.change import Change
from control_plane.log.projection import IMPORTED
from control_plane.notifications.message import ALERTS
from control_plane.notifications.verdicts import has_false_claim, is_same_grade
from reducer.decisions import Decision
from reducer.state import CallState

ALERT = "announce_alert"
GRADE = "announce_grade"
# A kind of its own, because it waits and a new grade must not wait with it.
FALSE_CLAIM = "announce_false_claim"


def on_decision(change: Change, decision: Decision) -> None:
    """A whisper has been decided on. It may yet be withheld."""
    if raises_alert(decision) and _is_announced(change.state):
        change.work.add(ALERT)


def on_grading(change: Change) -> None:
    """The change may have given the call a report or a score, or altered them."""
    if not _is_announced(change.state):
        return
    grade = grade_of(change.state)
    if grade is not None and not is_same_grade(grade, grade_of(change.before)):
        change.work.add(GRADE)
    if has_false_claim(change.state) and not has_false_claim(change.before):
        change.work.add(FALSE_CLAIM)


def raises_alert(decision: Decision) -> bool:
    return decision.source == "reflex" and decision.reason in ALERTS


def _is_announced(state: CallState) -> bool:
    return not state.is_test and IMPORTED not in state.cursor
