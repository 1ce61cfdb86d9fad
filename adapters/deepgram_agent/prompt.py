"""The operator's prompt, and how a note joins it.

Deepgram's documents disagree on whether `UpdatePrompt` adds to the prompt or replaces it. Until the
operator says which, an update repeats their prompt in case it replaces, and is budgeted as though it adds.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, convert, to_builtins
from msgspec.structs import replace

from adapters.model_socket import remembered, whisper_in
from adapters.payload import field, text
from adapters.vendor_api import Options
from reducer.decisions import Decision
from reducer.events import Event, WhisperUpdated
from reducer.redaction import redact_text
from reducer.reflexes import still_applies
from reducer.state import CallState, Whisper

_PROMPT = "prompt"
_ACKS_OWED = "operator_acks"
_FULL = "prompt_full"

_LONGEST_KEPT = 100_000
_MOST_CARRIED = 2
_GAP = "\n\n"
# A note may stay in the prompt for the rest of the call.
_PERISHABLE = " (Ignore this note once you have acted on it, or if a later tool result says otherwise.)"


class DeepgramOptions(Options, frozen=True, kw_only=True):
    update_prompt: Literal["unknown", "adds", "replaces"] = "unknown"
    prompt_limit: Annotated[int, Meta(ge=1, le=_LONGEST_KEPT)] = 25_000


class _Prompt(Struct, frozen=True):
    """The operator's last prompt, or None. The sizes are of all that they have sent after event `since`."""

    latest: str | None = None
    longest: int = 0
    total: int = 0
    since: int = 0


def settings(frame: Any, state: CallState) -> list[Event]:
    """`agent` may be only the id of a stored configuration, whose prompt we never see."""
    agent = field(frame, "agent")
    return _begin(_prompt_of(agent.get("think")) if isinstance(agent, dict) else None, state)


def think_replaced(frame: Any, state: CallState) -> list[Event]:
    return _begin(_prompt_of(field(frame, "think")) or None, state)


def update_sent(frame: Any, state: CallState) -> list[Event]:
    words = text(frame, "prompt")
    if words is None or whisper_in(words, state):
        return []
    known = _known(state)
    prompt = replace(
        known, latest=_keepable(words), longest=max(known.longest, len(words)), total=known.total + len(words)
    )
    owed = state.cursor.get(_ACKS_OWED, 0) + 1
    return [*remembered(state, _PROMPT, to_builtins(prompt)), *remembered(state, _ACKS_OWED, owed)]


def update_acknowledged(frame: Any, state: CallState) -> list[Event]:
    """An acknowledgement has no id. The operator's are counted off first, so ours is never early."""
    if owed := state.cursor.get(_ACKS_OWED):
        return remembered(state, _ACKS_OWED, owed - 1 or None)
    return [WhisperUpdated(whisper_id=whisper.id, status="confirmed") for whisper in _unconfirmed(state)[:1]]


def overflowed(state: CallState) -> list[Event]:
    detail = "the prompt was too long, and Deepgram cut it"
    cut = [WhisperUpdated(whisper_id=each.id, status="failed", detail=detail) for each in _unconfirmed(state)]
    return [*remembered(state, _FULL, True), *cut]


def with_note(whisper_id: str, decision: Decision, state: CallState, options: DeepgramOptions) -> str | None:
    """The text of an update, or None if it could wipe the operator's prompt or push it past the limit."""
    prompt = _known(state)
    earlier = _earlier(whisper_id, state)
    in_prompt = [whisper for whisper in earlier if whisper.arrival > prompt.since]
    notes = sum(_size(whisper) for whisper in in_prompt)
    if options.update_prompt == "adds":
        update, held = _worded(decision), prompt.total + notes
    elif prompt.latest is None or state.has_gap:
        # A frame that we lost may have changed the prompt.
        return None
    else:
        standing = [whisper for whisper in earlier if whisper.decision.kind == "preamble"]
        carried = [_worded(whisper.decision) for whisper in (*standing, *_unheard(earlier, state))]
        update = _GAP.join(filter(None, (prompt.latest, *carried, _worded(decision))))
        repeated = prompt.longest + sum(_size(whisper) for whisper in standing)
        at_most = prompt.total + len(in_prompt) * repeated + (1 + _MOST_CARRIED) * notes
        held = 0 if options.update_prompt == "replaces" else at_most
    fits = held + len(_GAP) + len(update) <= options.prompt_limit
    return update if fits and _FULL not in state.cursor else None


def _begin(words: str | None, state: CallState) -> list[Event]:
    size = len(words or "")
    prompt = _Prompt(latest=words and _keepable(words), longest=size, total=size, since=state.seq)
    return [*remembered(state, _PROMPT, to_builtins(prompt)), *remembered(state, _FULL, None)]


def _prompt_of(think: Any) -> str | None:
    """A list holds fallback models. If their prompts differ, we cannot tell which is in use."""
    prompts = {text(block, "prompt") or "" for block in (think if isinstance(think, list) else [think])}
    return prompts.pop() if len(prompts) == 1 else None


def _keepable(words: str) -> str | None:
    """A card number may not be stored, and a masked prompt would not be the operator's."""
    return words if len(words) <= _LONGEST_KEPT and redact_text(words) == words else None


def _known(state: CallState) -> _Prompt:
    return convert(state.cursor.get(_PROMPT, {}), _Prompt)


def _updates(state: CallState) -> list[Whisper]:
    return [
        whisper
        for whisper in state.whispers_in_order()
        if whisper.decision.kind != "nudge" and whisper.status in ("issued", "sent", "confirmed")
    ]


def _earlier(whisper_id: str, state: CallState) -> list[Whisper]:
    this = state.whispers.get(whisper_id)
    return [whisper for whisper in _updates(state) if this is None or whisper.arrival < this.arrival]


def _unconfirmed(state: CallState) -> list[Whisper]:
    """The answer can be logged before our own record of sending."""
    return [whisper for whisper in _updates(state) if whisper.status != "confirmed"]


def _unheard(earlier: list[Whisper], state: CallState) -> list[Whisper]:
    """Notes that a replacing update would remove before the agent has spoken under them."""
    reply = state.latest_turn("agent")
    return [
        whisper
        for whisper in earlier[-_MOST_CARRIED:]
        if whisper.decision.kind == "whisper"
        and (reply is None or reply.place.arrival < whisper.arrival)
        and still_applies(state, whisper.decision)
    ]


def _worded(decision: Decision) -> str:
    return decision.text if decision.kind == "preamble" else decision.text + _PERISHABLE


def _size(whisper: Whisper) -> int:
    return len(_worded(whisper.decision)) + 2 * len(_GAP)
