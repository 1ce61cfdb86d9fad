"""The call as the judge sees it: speech and tools, and nothing of how the call was supervised."""

import re
from hashlib import blake2b
from typing import Any, NamedTuple

from inference.prompt_data import as_json, cut, last_that_fit
from oracle.prompt import as_text
from reducer.decisions import NOTE_MARKER
from reducer.records import Called, Returned, Turn
from reducer.state import CallState
from reducer.timeline import timeline, transcript

# In characters of JSON. A call's end says most about its outcome, so it gets more room than its opening.
_OPENING = 10_000
_ENDING = 20_000
MOST_CHARACTERS = _OPENING + _ENDING + 300

_LONGEST_TURN = 1500
_LONGEST_TOOL_DATA = 800
_LONGEST_NAME = 60
_REST_OF_A_NOTE = re.compile(re.escape(NOTE_MARKER) + r'(?:[^"\\]|\\.)*+')


class Exhibit(NamedTuple):
    """The judge cites turns by number, since a platform's ids may be long and are not ours to trust."""

    text: str
    turn_ids: dict[int, str]

    @property
    def digest(self) -> str:
        return blake2b(as_json([self.text, self.turn_ids]).encode(), digest_size=12).hexdigest()


def exhibit_of(state: CallState) -> Exhibit:
    moments = timeline(state)
    numbers = {turn.id: number for number, turn in enumerate(transcript(moments), 1)}
    shown = _bounded(
        [_turn(each, numbers[each.id]) if isinstance(each, Turn) else _tool(each, state) for each in moments]
    )
    citable = {item["turn"] for item in shown if "turn" in item}
    return Exhibit(
        text=as_json({"tool_results_visible": state.sees_tools, "conversation": shown}),
        turn_ids={number: turn_id for turn_id, number in numbers.items() if number in citable},
    )


def _turn(turn: Turn, number: int) -> dict[str, Any]:
    spoken = {"turn": number, turn.role: cut(turn.text, _LONGEST_TURN)}
    return spoken | {"cut_off": True} if turn.interrupted else spoken


def _tool(moment: Called | Returned, state: CallState) -> dict[str, Any]:
    run, name = moment.run, cut(moment.run.name, _LONGEST_NAME)
    if isinstance(moment, Called):
        return {"tool_called": name, "arguments": _tool_data(run.arguments, state)}
    return {"tool_returned": name, "outcome": run.outcome, "result": _tool_data(run.result, state)}


def _tool_data(value: Any, state: CallState) -> str:
    """An agent may fetch its whispers through a tool, and they would give away the call's arm."""
    text = as_text(value)
    if NOTE_MARKER in text:
        for whisper in state.whispers.values():
            text = text.replace(whisper.decision.text, "")
        text = _REST_OF_A_NOTE.sub("", text)
    return cut(text, _LONGEST_TOOL_DATA)


def _bounded(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    opening = last_that_fit(items[::-1], _OPENING)[::-1]
    rest = items[len(opening) :]
    ending = last_that_fit(rest, _ENDING)
    if not (omitted := rest[: len(rest) - len(ending)]):
        return items
    turns = sum("turn" in item for item in omitted)
    return [*opening, {"omitted": {"turns": turns, "tool_events": len(omitted) - turns}}, *ending]
