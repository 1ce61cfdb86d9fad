"""Replacing old conversation items with the call's memory, on OpenAI's own service."""

from typing import Any

from adapters.payload import identifier, text
from reducer.events import Event, WhisperUpdated
from reducer.ledger import FORGET, REPLACEMENT
from reducer.state import CallState

_DELETION = "forget_"


def deletions(whisper_id: str, state: CallState) -> list[dict[str, Any]]:
    return [
        {"type": "conversation.item.delete", "event_id": f"{_DELETION}{whisper_id}_{number}", "item_id": item}
        for number, item in enumerate(state.cursor.get(REPLACEMENT, {}).get("items", ()))
    ]


def answer(frame: Any, state: CallState) -> list[Event] | None:
    """What the platform's answer to a deletion means, or None for any other frame.

    An item that has already aged out draws an error, which is no fault of the call.
    """
    plan = state.cursor.get(REPLACEMENT)
    if plan is None:
        return None
    kind = text(frame, "type")
    if kind == "error" and (text(frame, "error", "event_id") or "").startswith(_DELETION):
        return []
    whisper_id = state.subjects.get(f"{FORGET}:{plan['summary']}")
    if (
        whisper_id
        and kind == "conversation.item.deleted"
        and identifier(frame, "item_id") == plan["items"][-1]
    ):
        return [WhisperUpdated(whisper_id=whisper_id, status="confirmed")]
    return None
