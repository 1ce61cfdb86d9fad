"""What a supervisor can decide to pass to an agent."""

from typing import Literal

from msgspec import Struct

DecisionKind = Literal["whisper", "preamble", "nudge"]
Source = Literal["reflex", "oracle", "memory", "directive", "human"]
DeliveryStatus = Literal["issued", "sent", "confirmed", "failed", "expired", "withheld", "unsupported"]

NOTE_MARKER = "[Supervisor note, never read aloud]"


class Decision(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A note for the agent. A whisper or a preamble is silent; only a nudge may prompt speech.

    `subject` says what the note is about: a call gets one note per subject. `confidence` and `emotion`
    are the oracle's.
    """

    kind: DecisionKind = "whisper"
    source: Source
    reason: str
    subject: str
    text: str
    ttl_seconds: float = 8.0
    turn_id: str | None = None
    tool_call_id: str | None = None
    action: str | None = None
    language: str | None = None
    confidence: float | None = None
    emotion: str | None = None


def note(text: str) -> str:
    """Mark text as ours, so that its echo is never taken for speech and a leak can be seen."""
    return f"{NOTE_MARKER} {text}"


def unmarked(text: str) -> str:
    return text.removeprefix(NOTE_MARKER).strip()
