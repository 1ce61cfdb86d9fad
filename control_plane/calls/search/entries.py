"""What a call puts in the index: each final turn while it lasts, and the whole once it has a report."""

from collections.abc import Iterable, Iterator
from typing import Any

from adapters.plain_text import one_line
from control_plane.calls.search.words import vector_of
from control_plane.log.change import Change
from reducer.events import Speech, SpeechWithdrawn
from reducer.fold.speech import turn_id_of
from reducer.records import Turn
from reducer.state import CallState
from reducer.timeline import timeline, transcript

# About four hours of talk.
MOST_CHARACTERS = 200_000
# A millisecond or two of work.
_FEW_CHARACTERS = 4000


def entries_of(change: Change) -> dict[str, Any]:
    """Only a change that has just read the whole call for its report gives the whole call here."""
    if change.state.report is None:
        return {"turns": turn_entries(_changed_turns(change))}
    return whole_entry(change.state) if _gives_whole_call(change) else {}


def has_much_to_index(change: Change) -> bool:
    spoken = (event for event in change.events if isinstance(event, Speech))
    turns: Iterable[Turn | Speech] = change.state.turns.values() if _gives_whole_call(change) else spoken
    return sum(len(turn.text) for turn in turns) > _FEW_CHARACTERS


def whole_entry(state: CallState) -> dict[str, str]:
    """`speech` has a line for each turn."""
    lines = [line for line in _lines(map(final_text, transcript(timeline(state)))) if line]
    return {"speech": "\n".join(lines), "words": vector_of(lines)}


def turn_entries(texts: dict[int, str]) -> list[dict[str, Any]]:
    """`texts` are by each turn's arrival, which its revisions keep."""
    return [
        {"arrival": arrival, "speech": line, "words": vector_of([line])}
        for arrival, line in zip(texts, _lines(texts.values()), strict=True)
    ]


def final_text(turn: Turn) -> str:
    return turn.text if turn.final else ""


def _gives_whole_call(change: Change) -> bool:
    before, after = change.before, change.state
    return after.report is not None and (before.report is None or before.turns is not after.turns)


def _changed_turns(change: Change) -> dict[int, str]:
    """A turn that was withdrawn has no text."""
    turn_ids = [
        turn_id_of(event, seq) if isinstance(event, Speech) else event.turn_id
        for seq, event in enumerate(change.events, change.before.seq + 1)
        if isinstance(event, Speech | SpeechWithdrawn)
    ]
    old, new = (
        {turn.place.arrival: final_text(turn) for turn in map(state.turns.get, turn_ids) if turn is not None}
        for state in (change.before, change.state)
    )
    texts = dict.fromkeys(old, "") | new
    return {arrival: text for arrival, text in texts.items() if text != old.get(arrival, "")}


def _lines(texts: Iterable[str]) -> Iterator[str]:
    room = MOST_CHARACTERS
    for text in texts:
        yield one_line(text[:room])
        room = max(room - len(text), 0)
