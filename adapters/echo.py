"""Some platforms hand our own whispers back. An echo confirms delivery and is never speech."""

from collections import Counter
from collections.abc import Iterable

from reducer.decisions import NOTE_MARKER
from reducer.events import Event, WhisperUpdated
from reducer.state import CallState


def is_our_note(text: str) -> bool:
    return NOTE_MARKER in text


def confirmations(echoes: Iterable[str], state: CallState) -> list[Event]:
    """Confirm one delivered whisper for each echo in a whole history, oldest first."""
    unclaimed = Counter(echo for echo in echoes if is_our_note(echo))
    confirmed: list[Event] = []
    for whisper in state.whispers_in_order() if unclaimed else ():
        if whisper.status in ("withheld", "unsupported", "expired"):
            continue
        echo = next((echo for echo in +unclaimed if whisper.decision.text in echo), None)
        if echo is not None:
            unclaimed[echo] -= 1
            if whisper.status != "confirmed":
                confirmed.append(WhisperUpdated(whisper_id=whisper.id, status="confirmed"))
    return confirmed
