"""Each whisper and how far it got."""

from msgspec.structs import replace

from reducer.decisions import DeliveryStatus
from reducer.events import WhisperIssued, WhisperUpdated
from reducer.state import CallState, Whisper, forget

# The platform's echo can be logged before our own record of sending, so a status never moves back.
_PROGRESS: dict[DeliveryStatus, int] = {
    "issued": 0,
    "withheld": 1,
    "unsupported": 1,
    "expired": 1,
    "failed": 1,
    "sent": 2,
    "confirmed": 3,
}


def issued(state: CallState, event: WhisperIssued) -> CallState:
    whisper = Whisper(id=event.whisper_id, decision=event.decision, issued_at=state.now, arrival=state.seq)
    return replace(
        state,
        whispers=state.whispers.set(whisper.id, whisper),
        subjects=state.subjects.set(event.decision.subject, whisper.id),
        waiting=(*state.waiting, whisper.id),
    )


def updated(state: CallState, event: WhisperUpdated) -> CallState:
    whisper = state.whispers.get(event.whisper_id)
    if whisper is None:
        return state
    if event.status == "sent" and whisper.sent_at is None:
        whisper = replace(whisper, sent_at=event.at or state.now)
    # The platform's refusal of a frame can be logged on either side of our handing it over.
    refused = (whisper.status, event.status) == ("sent", "failed")
    was_refused = (whisper.status, event.status) == ("failed", "sent") and event.detail is None
    if refused or (_PROGRESS[event.status] >= _PROGRESS[whisper.status] and not was_refused):
        whisper = replace(whisper, status=event.status, detail=event.detail)
    if not event.silent:
        whisper = replace(whisper, silent=False)
    waiting = state.waiting if whisper.status == "issued" else forget(state.waiting, whisper.id)
    return replace(state, whispers=state.whispers.set(whisper.id, whisper), waiting=waiting)
