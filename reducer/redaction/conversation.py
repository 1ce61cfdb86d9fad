"""Masking events, by what has been said before them."""

from collections.abc import Callable, Iterable
from typing import Any, get_args

from msgspec.structs import replace

from reducer.events import Event, PlatformError, Speech, ToolCalled, ToolReturned
from reducer.fold.speech import turn_id_of
from reducer.records import Turn
from reducer.redaction import cues
from reducer.redaction.cards import LONGEST, is_card, starts_like_card
from reducer.redaction.cues import CARD_MASK, CODE_MASK, DOUBT_MASK, PIECE_MASK, Topic
from reducer.redaction.runs import find_runs, fold, may_hold_numbers
from reducer.redaction.text import Setting, mask, stands_alone
from reducer.redaction.values import redact_in_topic, redact_text
from reducer.state import CallState

_TOPICS: tuple[Topic, ...] = get_args(Topic)
_TURNS_READ = 10
_TURNS_OF_WAITING = 5


def redact_event(event: Event, state: CallState) -> Event:
    """`state` is Σ before the event. An event with nothing to mask comes back as the same object."""
    match event:
        case Speech():
            return _with(event, "text", _speech(event, state))
        case ToolCalled():
            run = state.runs.get(event.tool_call_id)
            return _with(
                event, "arguments", _tool_value(event.arguments, run and run.arguments, event, state)
            )
        case ToolReturned():
            run = state.runs.get(event.tool_call_id)
            return _with(event, "result", _tool_value(event.result, run and run.result, event, state))
        case PlatformError():
            masked = _with(event, "message", redact_text(event.message))
            return _with(masked, "code", event.code and redact_text(event.code))
    return event


def card_talk(state: CallState) -> bool:
    """Whether a card is being, or has recently been, asked for or read out."""
    turns = [*(state.turns[turn_id] for turn_id in state.recent_turns), *state.drafts.values()]
    said = fold("\n".join(turn.text for turn in turns))
    if any(marker in said for marker in (CARD_MASK, PIECE_MASK, CODE_MASK, DOUBT_MASK)):
        return True
    return any(cue in ("number", "code") for turn in turns for cue in _card_cues(fold(turn.text)))


def _with(event: Event, field: str, value: Any) -> Event:
    return event if value is getattr(event, field) else replace(event, **{field: value})


def _speech(event: Speech, state: CallState) -> str:
    if not may_hold_numbers(fold(event.text)):
        return event.text

    def masked(topic: Topic) -> str:
        return mask(event.text, Setting(topic, growing=not event.final))

    known = state.turns.get(turn_id_of(event, state.seq + 1))
    if known is not None and known.final and (text := _as_before(known.text, masked)) is not None:
        return text  # type: ignore[no-any-return]
    routes = _turns_before(event, known, state)
    topics = {_topic_after(turns) for turns in routes}
    if known is not None:
        topics.add(_topic_of_masks(known.text))
    if topics <= {"none", "card"} and any(_continues_card(event, turns) for turns in routes):
        topics.add("number")
    return masked(_strongest(topics))


def _tool_value(value: Any, stored: Any, event: ToolCalled | ToolReturned, state: CallState) -> Any:
    if stored is not None and (same := _as_before(stored, lambda topic: redact_in_topic(value, topic))):
        return same
    return redact_in_topic(value, _strongest(map(_topic_after, _turns_before(event, None, state))))


def _as_before(stored: Any, masked: Callable[[Topic], Any]) -> Any:
    """An item that is delivered again is masked as it was, though the talk has moved on. None if it is new."""
    return next((result for result in map(masked, _TOPICS) if result == stored), None)


def _strongest(topics: Iterable[Topic]) -> Topic:
    return max(topics, key=("none", "card", "code", "number").index)


def _turns_before(
    event: Speech | ToolCalled | ToolReturned, known: Turn | None, state: CallState
) -> list[list[Turn]]:
    """The latest turns by each route: the platform's history, and the live stream."""
    recorded: list[Turn] = []
    live: list[Turn] = []
    for turn_id in state.recent_turns:
        turn = state.turns[turn_id]
        if event.position is not None and turn.place.position is not None:
            earlier = turn.place.position < event.position
        else:
            earlier = known is None or turn.place.arrival < known.place.arrival
        if earlier and turn is not known:
            (recorded if turn.on_record else live).append(turn)
    if event.on_record and recorded:
        # A history is masked by itself alone, so that the timing of live messages cannot change it.
        return [recorded[-_TURNS_READ:]]
    speaker = event.role if isinstance(event, Speech) else None
    live += (draft for draft in state.drafts.values() if draft.role != speaker)
    return [recorded[-_TURNS_READ:], live[-_TURNS_READ:]]


def _card_cues(folded: str) -> list[cues.Cue]:
    return [cue for cue, _ in cues.find_cues(folded)] if cues.may_hold_card_cues(folded) else []


def _topic_of_masks(text: str) -> Topic:
    if PIECE_MASK in text:
        return "number"
    if CODE_MASK in text:
        return "code"
    return "card" if CARD_MASK in text else "none"


def _topic_after(turns: list[Turn]) -> Topic:
    topic: Topic = "none"
    waited = 0
    for turn in turns:
        folded = fold(turn.text)
        if topic == "none" and not cues.may_hold_card_cues(folded):
            continue
        said = {cue for cue, _ in cues.find_cues(folded)}
        raised = _topic_raised(turn, said, topic)
        waited = 0 if raised else waited + 1
        if raised:
            topic = raised
        elif turn.role == "agent" and "other" in said:
            topic = "none"
        elif topic != "none" and (waited > _TURNS_OF_WAITING or _asks_something_else(turn, folded)):
            topic = "card"
    return topic


def _topic_raised(turn: Turn, said: set[cues.Cue], topic: Topic) -> Topic | None:
    if "number" in said and CARD_MASK not in turn.text:
        return "number"
    if "code" in said and CODE_MASK not in turn.text:
        return "code"
    if (shown := _topic_of_masks(turn.text)) != "none":
        return shown
    if "card" in said and topic == "none" and "detail" not in said:
        return "card"
    return None


def _asks_something_else(turn: Turn, folded: str) -> bool:
    return turn.role == "agent" and "?" in folded and not cues.GO_ON.search(folded)


def _continues_card(event: Speech, turns: list[Turn]) -> bool:
    """Whether this turn and the speaker's last few are a card in pieces, though nobody has said "card"."""
    pieces: list[str] = []
    for text in (event.text, *(turn.text for turn in reversed(turns) if turn.role == event.role)):
        folded = fold(text)
        runs = find_runs(folded) if may_hold_numbers(folded) else []
        if not runs or (not pieces and not stands_alone(runs[-1], folded)):
            return False
        pieces.insert(0, runs[-1].digits)
        digits = "".join(pieces)
        if len(digits) > LONGEST:
            return False
        in_fours = len(digits) >= 12 and all(len(piece) % 4 == 0 for piece in pieces)
        if len(pieces) > 1 and (is_card(digits) or (in_fours and starts_like_card(digits))):
            return True
    return False
