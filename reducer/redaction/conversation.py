"""Masking events, by what has been said before them."""

from collections.abc import Iterable
from typing import Any, get_args

from msgspec.structs import replace

from reducer.events import Event, PlatformError, Speech, ToolCalled, ToolReturned
from reducer.fold.speech import turn_id_of
from reducer.records import Turn, read_once
from reducer.redaction import cues
from reducer.redaction.cards import LONGEST, is_card, starts_like_card
from reducer.redaction.cues import CARD_MASK, CODE_MASK, DOUBT_MASK, PIECE_MASK, Topic
from reducer.redaction.runs import Run, find_runs, fold, most_digits
from reducer.redaction.text import Setting, mask, stands_alone
from reducer.redaction.values import redact_in_topic, redact_text
from reducer.state import CallState

_TOPICS: tuple[Topic, ...] = get_args(Topic)
_TURNS_READ = 10
_TURNS_OF_WAITING = 5
_LONGEST_PIECE_TURN = 200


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
    if not any(map(_may_concern_cards, turns)):
        return False
    return any(
        DOUBT_MASK in turn.text or _topic_of_masks(turn.text) != "none" or _mentions_card(turn)
        for turn in turns
    )


@read_once
def _may_concern_cards(turn: Turn) -> bool:
    return cues.may_hold_card_cues(fold(turn.text))


def _mentions_card(turn: Turn) -> bool:
    found = cues.find_cues(fold(turn.text)) if _may_concern_cards(turn) else ()
    return any(cue in ("card", "number", "code") for cue, _ in found)


def _with(event: Event, field: str, value: Any) -> Event:
    return event if value is getattr(event, field) else replace(event, **{field: value})


def _speech(event: Speech, state: CallState) -> str:
    if not most_digits(fold(event.text)):
        return event.text

    def masked(topic: Topic) -> str:
        return mask(event.text, Setting(topic, growing=not event.final))

    def stored_as(text: str) -> Turn | None:
        return state.turns.get(turn_id_of(replace(event, text=text), state.seq + 1))

    # A turn that is delivered again is masked as it was, though the talk has moved on.
    known = stored_as(event.text)
    named_by_text = event.turn_id is None and event.at is not None
    if event.final and (known is not None or named_by_text):
        for text in map(masked, _TOPICS):
            if (turn := stored_as(text)) is not None and turn.final and turn.text == text:
                return text
    routes = turns_before(event, known, state)
    topics = {_topic_after(turns) for turns in routes}
    if known is not None:
        topics.add(_topic_of_masks(known.text))
    if topics <= {"none", "card"} and _continues_card(event, routes):
        topics.add("number")
    return masked(_strongest(topics))


def _tool_value(value: Any, stored: Any, event: ToolCalled | ToolReturned, state: CallState) -> Any:
    if stored is not None:
        for topic in _TOPICS:
            if (masked := redact_in_topic(value, topic)) == stored:
                return masked
    return redact_in_topic(value, _strongest(map(_topic_after, turns_before(event, None, state))))


def _strongest(topics: Iterable[Topic]) -> Topic:
    return max(topics, key=("none", "card", "code", "number").index)


def turns_before(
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
    return [route[-_TURNS_READ:] for route in (recorded, live) if route] or [[]]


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
        if topic == "none" and not _may_concern_cards(turn):
            continue
        folded = fold(turn.text)
        said = {cue for cue, _ in cues.find_cues(folded)}
        if raised := _topic_raised(turn, said, topic):
            topic, waited = raised, 0
        elif topic != "none":
            waited += 1
            topic = _topic_left_by_agent(folded, said, topic) if turn.role == "agent" else topic
            if topic == "number" and waited > _TURNS_OF_WAITING:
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


def _topic_left_by_agent(folded: str, said: set[cues.Cue], topic: Topic) -> Topic:
    if "other" in said and "detail" not in said:
        return "none"
    if cues.SOME_CODE.search(folded):
        return "code"
    asks_something_else = ("?" in folded or "detail" in said) and not cues.GO_ON.search(folded)
    return "card" if asks_something_else else topic


def _continues_card(event: Speech, routes: list[list[Turn]]) -> bool:
    """Whether this turn and the speaker's last few are a card in pieces, though nobody has said "card"."""
    folded = fold(event.text)
    if len(folded) > _LONGEST_PIECE_TURN or most_digits(folded) < 3:
        return False
    runs = find_runs(folded)
    return bool(runs) and stands_alone(runs[-1], folded) and any(_adds_up(runs[-1], event, r) for r in routes)


def _adds_up(last: Run, event: Speech, turns: list[Turn]) -> bool:
    """To a card, or to twelve digits in fours that start like one and were not asked for as anything else."""
    digits = last.digits
    in_fours = len(digits) == 4 or set(last.shape) == {4} or (len(digits) % 4 == 0 and last.groups[0].spoken)
    for turn in reversed(turns):
        folded = fold(turn.text)
        in_fours = in_fours and not any(cue == "other" for cue, _ in cues.find_cues(folded))
        if turn.role != event.role:
            continue
        runs = find_runs(folded)
        if not runs or len(digits) + len(runs[-1].digits) > LONGEST:
            break
        digits = runs[-1].digits + digits
        in_fours = in_fours and len(digits) % 4 == 0
        if is_card(digits):
            return True
    return in_fours and len(digits) == 12 and starts_like_card(digits)
