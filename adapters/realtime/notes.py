"""A whisper is a conversation item. It is silent because no `response.create` follows it."""

from typing import Any, Literal

from adapters.actions import Action, Frame, Wait
from adapters.model_socket import as_instruction
from adapters.realtime.frames import CONFIGURED
from adapters.vendor_api import Options
from reducer.decisions import Decision
from reducer.state import CallState


class NoteOptions(Options, frozen=True, kw_only=True):
    """For a platform that is not known to take system items."""

    whisper_role: Literal["user", "system"] = "user"


def note_item(whisper_id: str, role: str, note: str) -> dict[str, Any]:
    content = [{"type": "input_text", "text": as_instruction(note) if role == "user" else note}]
    item = {"id": whisper_id, "type": "message", "role": role, "content": content}
    return {"type": "conversation.item.create", "item": item}


def teed_note(whisper_id: str, decision: Decision, state: CallState, options: NoteOptions) -> Action | None:
    if decision.kind == "nudge":
        return None
    if decision.kind == "preamble" and CONFIGURED not in state.cursor and not state.turns:
        return Wait("the session had not been configured")
    return Frame(note_item(whisper_id, options.whisper_role, decision.text))
