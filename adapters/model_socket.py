"""What the adapters of a speech model's own socket share."""

from typing import Any

from adapters.echo import is_our_note
from reducer.events import CallStarted, CursorMoved, Event
from reducer.records import ToolRun
from reducer.redaction.cues import CARD_MASK, CODE_MASK, DOUBT_MASK, PIECE_MASK
from reducer.redaction.runs import find_runs, fold
from reducer.state import CallState, Whisper

_MASKS = (CARD_MASK, CODE_MASK, DOUBT_MASK, PIECE_MASK)


def continued(so_far: str, fragment: str) -> str:
    """A stored turn with its next fragment.

    The start of a card number is already masked, and the rest would no longer look like one. So digits
    that follow a mask become part of it.
    """
    masked_to = max((so_far.rfind(mask) + len(mask) for mask in _MASKS if mask in so_far), default=0)
    if not masked_to:
        return (so_far + fragment).lstrip()
    tail = so_far[masked_to:] + fragment
    kept_from = 0
    for run in find_runs(fold(tail)):
        if any(character.isalnum() for character in tail[kept_from : run.start]):
            break
        kept_from = run.end
    return so_far[:masked_to] + tail[kept_from:]


def as_instruction(note: str) -> str:
    """Without the tag, a note in the user's role gets quoted back as the caller's words."""
    return f"<instruction>{note}</instruction>"


def whisper_in(text: str, state: CallState) -> Whisper | None:
    """The whisper that a frame carries. Of several with the same words, the first that is unconfirmed."""
    if not is_our_note(text):
        return None
    carried = [whisper for whisper in state.whispers_in_order() if whisper.decision.text in text]
    return min(carried, key=lambda whisper: whisper.status not in ("issued", "sent"), default=None)


def unanswered(state: CallState, name: str | None) -> list[ToolRun]:
    """The runs that a result with no id could belong to, oldest first."""
    runs = [run for run in state.recent_runs() if run.name == name and _awaits_result(run)]
    return sorted(runs, key=lambda run: run.place.arrival)


def _awaits_result(run: ToolRun) -> bool:
    return run.returned is None or run.status == "pending"


def remembered(state: CallState, name: str, value: Any) -> list[Event]:
    return [] if state.cursor.get(name) == value else [CursorMoved(name=name, value=value)]


def start_once(state: CallState) -> list[Event]:
    """A socket may be joined after its opening frames."""
    return [] if state.started else [CallStarted()]
