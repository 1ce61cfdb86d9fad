"""Which whispers a request carries, and where in its messages they go."""

from collections.abc import Sequence

from adapters.chat_requests import ChatMessage
from control_plane.delivery.handover import current_notes
from control_plane.proxy.settings import NoteRole
from inference.tokens import MESSAGE_TOKENS, count_tokens, text_of
from reducer.decisions import NOTE_MARKER, Decision
from reducer.state import CallState, Whisper

GATE = "sentence_gate"

_INSTRUCTIONS = ("system", "developer")


def due(state: CallState) -> list[Whisper]:
    """A model forgets between requests, so a note is repeated: for the exchange in which it was first sent.

    The preamble always goes, and so does a failed tool's note for as long as it applies.
    """
    answered = _last_answered_reply(state)
    return [
        whisper
        for whisper in current_notes(state)
        if whisper.decision.reason != GATE
        and (
            whisper.status == "issued"
            or whisper.decision.kind == "preamble"
            or whisper.decision.reason == "tool_failed"
            or whisper.arrival > answered
        )
    ]


def missing_from(messages: Sequence[ChatMessage], notes: Sequence[Decision]) -> list[Decision]:
    """Without those that the platform put in the history itself, before it was known to use the proxy."""
    if not notes:
        return []
    instructions = (text_of(message) for message in messages if message["role"] in _INSTRUCTIONS)
    echoes = [text for text in instructions if NOTE_MARKER in text]
    return [
        note
        for note in notes
        # An earlier failure of the same tool was worded in the same way.
        if not any(note.text in echo for echo in echoes)
        or (note.kind != "preamble" and note.text not in text_of(messages[-1]))
    ]


def tokens_in(notes: Sequence[Decision]) -> int:
    return sum(count_tokens(note.text) + MESSAGE_TOKENS for note in notes)


def placed(messages: Sequence[ChatMessage], notes: Sequence[Decision], role: NoteRole) -> list[ChatMessage]:
    """The preamble follows the operator's prompt. Whispers come last, where a model heeds them best."""
    result = list(messages)
    if preamble := _text([note for note in notes if note.kind == "preamble"]):
        at = next((at for at, each in enumerate(result) if each["role"] not in _INSTRUCTIONS), len(result))
        if role == "inline" and at < len(result) and result[at]["role"] == "user":
            result[at] = _extended(result[at], preamble, is_first=True)
        else:
            result.insert(at, _message(preamble, role))
    if whispers := _text([note for note in notes if note.kind != "preamble"]):
        if role == "inline" and result and result[-1]["role"] in ("user", "tool"):
            result[-1] = _extended(result[-1], whispers, is_first=False)
        else:
            result.append(_message(whispers, role))
    return result


def _text(notes: Sequence[Decision]) -> str:
    return "\n".join(dict.fromkeys(note.text for note in notes))


def _message(text: str, role: NoteRole) -> ChatMessage:
    return {"role": "user" if role == "inline" else role, "content": text}


def _extended(message: ChatMessage, text: str, *, is_first: bool) -> ChatMessage:
    if isinstance(parts := message.get("content"), list):
        part = {"type": "text", "text": text}
        return {**message, "content": [part, *parts] if is_first else [*parts, part]}
    said = text_of(message)
    return {**message, "content": f"{text}\n\n{said}" if is_first else f"{said}\n\n{text}"}


def _last_answered_reply(state: CallState) -> int:
    """When the agent's last turn that the caller has answered arrived."""
    has_answered = False
    for turn in (state.turns[turn_id] for turn_id in reversed(state.recent_turns)):
        if turn.on_record and turn.role == "agent" and has_answered:
            return turn.place.arrival
        has_answered |= turn.on_record and turn.role == "caller"
    return 0
