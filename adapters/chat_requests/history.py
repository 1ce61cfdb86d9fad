"""The events that bring Σ level with a request, at a cost that follows what is new in it.

Σ's cursor keeps fingerprints of the last few items. Turns are put on record under the ids that a platform's
own history uses, and at a lower revision: that history replaces them, and live copies give way to them.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, cast

import msgspec

from adapters.chat_requests.alignment import locate, stretches
from adapters.chat_requests.items import Item
from adapters.payload import tool_arguments
from reducer.events import CursorMoved, Event, Role, Speech, SpeechWithdrawn, ToolCalled, ToolReturned
from reducer.records import Turn
from reducer.redaction.personal.likeness import compare, could_be
from reducer.redaction.personal.masks import holds_mask, without_masks
from reducer.state import CallState

# A keyed hash: a plain one of a turn that holds a card number could be guessed.
Digest = Callable[[bytes], str]

CHAT_CURSOR = "chat"

_MARKS_KEPT = 12
_MOST_MASKED_TURNS = 100
_LOWEST_REVISION = -(10**9)
_SPEECH = ("caller", "agent")
_NOT_WORD = re.compile(r"\W+")


class _Mark(NamedTuple):
    """An item that the log has. `turn_id` is empty for a tool's, and for one from before we looked."""

    fingerprint: str
    turn_id: str = ""

    def is_a(self, kind: str) -> bool:
        return self.fingerprint[0] == kind[0]


def is_proxied(state: CallState) -> bool:
    return CHAT_CURSOR in state.cursor


def unread(items: Sequence[Item], state: CallState) -> int:
    """About how many of the items are new."""
    return len(items) - _cursor(state)[1]


def news_in_request(items: Sequence[Item], state: CallState, digest: Digest) -> list[Event]:
    marks, length = _cursor(state)
    print_at = cache(lambda index: _fingerprint(items[index], digest))
    expected = length - len(marks)
    start = locate([mark.fingerprint for mark in marks], expected, len(items), print_at)
    if start is None and marks:
        start, marks = _without_overlap(items, marks, state)
        if start == len(items):
            return []  # A much earlier request, sent again.
    has_shifted, start = start != expected, start or 0
    marks, start = marks[max(0, -start) :], max(0, start)

    writer = _Writer(state, marks, digest)
    fresh = [print_at(index) for index in range(start, len(items))] if marks else []
    parts = list(stretches([mark.fingerprint for mark in marks], fresh))
    for part in parts:
        known = [marks[place] for place in part.known]
        found = [items[start + index] for index in part.fresh]
        if part.is_same:
            writer.marks += known
        elif part is parts[-1]:
            if not found and part.known.start < _last_exchange(marks):
                return []  # An earlier request, sent again.
            revised = writer.revise(known, found)
            writer.withdraw(known[revised:])
            writer.add(found[revised:])
        elif not (has_shifted and part is parts[0]):
            # What was cut from the middle was still said, and a summary in place of the beginning was not.
            writer.add(found[writer.revise(known, found) :])
    if not marks:
        writer.add(items[start:])
    return writer.finish(len(items))


def news_in_reply(
    asked: Sequence[Item], reply: Sequence[Item], state: CallState, digest: Digest, *, is_whole: bool
) -> list[Event]:
    """Nothing, if the log has moved on from the request: the next history then says what was spoken."""
    marks, length = _cursor(state)
    last = [_fingerprint(item, digest) for item in asked[-1:]]
    if not is_proxied(state) or (length, [mark.fingerprint for mark in marks[-1:]]) != (len(asked), last):
        return []
    writer = _Writer(state, marks, digest)
    writer.marks += marks
    writer.add(reply, interrupted=not is_whole)
    return writer.finish(len(asked) + len(reply))


class _Writer:
    def __init__(self, state: CallState, known: list[_Mark], digest: Digest) -> None:
        self.marks: list[_Mark] = []
        self._digest = digest
        self._state = state
        self._known = known
        self._events: list[Event] = []
        self._freed: set[str] = set()
        self._numbers = dict.fromkeys(_SPEECH, 0)

    def revise(self, known: Sequence[_Mark], found: Sequence[Item]) -> int:
        """Take items for new versions of the known ones, while their kinds agree. Returns how many."""
        revised = 0
        for mark, item in zip(known, found, strict=False):
            if not mark.is_a(item.kind):
                break
            revised += 1
            self.marks.append(_Mark(_fingerprint(item, self._digest), mark.turn_id))
            if item.kind not in _SPEECH:
                self._tool(item)
            elif turn := self._own_turn(mark):
                self._speech(item, turn.id, turn.role == "agent" and _is_cut_from(turn.text, item.text))
        return revised

    def withdraw(self, marks: Sequence[_Mark]) -> None:
        for turn in filter(None, map(self._own_turn, marks)):
            self._events.append(SpeechWithdrawn(turn_id=turn.id))
            self._freed.add(turn.id)

    def add(self, items: Sequence[Item], *, interrupted: bool = False) -> None:
        recorded = self._on_platforms_record(items)
        covered = max(recorded, default=-1)
        for index, item in enumerate(items):
            turn_id = recorded.get(index, "")
            if item.kind not in _SPEECH:
                self._tool(item)
            elif index > covered:
                turn_id = self._next_id(item.kind)
                self._speech(item, turn_id, interrupted)
            if index >= len(items) - _MARKS_KEPT:
                self.marks.append(_Mark(_fingerprint(item, self._digest), turn_id))

    def finish(self, length: int) -> list[Event]:
        value = [length, *(mark.fingerprint + " " + mark.turn_id for mark in self.marks[-_MARKS_KEPT:])]
        moved = (
            []
            if value == self._state.cursor.get(CHAT_CURSOR)
            else [CursorMoved(name=CHAT_CURSOR, value=value)]
        )
        return [*moved, *self._events]

    def _own_turn(self, mark: _Mark) -> Turn | None:
        turn = self._state.turns.get(mark.turn_id)
        return turn if turn is not None and turn.revision < 0 else None

    def _next_id(self, role: str) -> str:
        while True:
            turn_id = f"{role}#{self._numbers[role]}"
            self._numbers[role] += 1
            if turn_id not in self._state.turns or turn_id in self._freed:
                return turn_id

    def _speech(self, item: Item, turn_id: str, interrupted: bool) -> None:
        self._events.append(
            Speech(
                role=cast(Role, item.kind),
                text=item.text,
                turn_id=turn_id,
                revision=_LOWEST_REVISION + self._state.seq,
                interrupted=interrupted,
                on_record=True,
            )
        )

    def _tool(self, item: Item) -> None:
        run = self._state.runs.get(item.run_id)
        if item.kind == "result":
            if run is None or run.result is None or run.outcome in ("pending", "unknown"):
                name = item.name or None
                self._events.append(
                    ToolReturned(tool_call_id=item.run_id, name=name, result=item.text, on_record=True)
                )
        elif run is None or run.called is None or run.arguments is None:
            arguments = tool_arguments(item.text)
            self._events.append(
                ToolCalled(tool_call_id=item.run_id, name=item.name, arguments=arguments, on_record=True)
            )

    def _on_platforms_record(self, items: Sequence[Item]) -> dict[int, str]:
        """The items that the platform's own history brought first. Its next delivery mends a wrong guess."""
        state = self._state
        if not state.history_rank:
            return {}
        claimed = {mark.turn_id for mark in (*self._known, *self.marks)}
        matches: dict[int, str] = {}
        for role in _SPEECH:
            ahead: list[Turn] = []
            for turn in (state.turns[turn_id] for turn_id in state.recent_turns):
                if turn.role == role and turn.on_record:
                    ahead = [] if turn.id in claimed or turn.revision < 0 else [*ahead, turn]
            spoken = [index for index, item in enumerate(items) if item.kind == role]
            for turn in reversed(ahead):
                alike = (at for at in reversed(range(len(spoken))) if _resembles(turn, items[spoken[at]]))
                if (at := next(alike, None)) is not None:
                    matches[spoken[at]] = turn.id
                    del spoken[at:]
        return matches


def _cursor(state: CallState) -> tuple[list[_Mark], int]:
    length, *marks = state.cursor.get(CHAT_CURSOR, [0])
    return [_Mark(*mark.split(" ", 1)) for mark in marks], length


def _fingerprint(item: Item, digest: Digest) -> str:
    # A client may write a call's arguments out anew, so its id alone stands for it.
    content = None if item.kind == "tool_call" else item.text
    return item.kind[0] + digest(msgspec.json.encode((item.run_id, content)))[:8]


def _last_exchange(marks: Sequence[_Mark]) -> int:
    """Where the caller last began to speak. A client may still take back what stands from there on."""
    place = max((place for place, mark in enumerate(marks) if mark.is_a("caller")), default=0)
    while place and marks[place - 1].is_a("caller"):
        place -= 1
    return place


def _without_overlap(items: Sequence[Item], marks: list[_Mark], state: CallState) -> tuple[int, list[_Mark]]:
    """For a history with no known item: how much of it is old, and the marks that its rest may revise."""
    if not items:
        return 0, []
    for place in range(_last_exchange(marks), len(marks)):
        turn = state.turns.get(marks[place].turn_id)
        if turn and not _is_all_mask(turn.text) and _resembles(turn, items[0]):
            return 0, marks[place:]
    said = {(turn.role, turn.text) for turn in state.turns.values() if turn.on_record}
    masked = sorted(each for each in said if holds_mask(each[1]))[:_MOST_MASKED_TURNS]

    def was_said(item: Item) -> bool:
        alike = (role == item.kind and could_be(text, item.text) for role, text in masked)
        return (item.kind, item.text) in said or any(alike)

    old = 0
    for item in items:
        if not (was_said(item) if item.kind in _SPEECH else item.run_id in state.runs):
            break
        old += 1
    return (old if old > 1 else 0), []


def _resembles(turn: Turn, item: Item) -> bool:
    """Whether one is the other, or its beginning."""
    if turn.role != item.kind:
        return False
    if holds_mask(turn.text):
        return compare(turn.text, item.text) is not None
    logged, listed = _words(turn.text), _words(item.text)
    return logged.startswith(listed) or listed.startswith(logged)


def _is_all_mask(text: str) -> bool:
    """Such a turn is like the next piece of the same number."""
    return holds_mask(text) and not _words(without_masks(text)).strip()


def _is_cut_from(logged: str, listed: str) -> bool:
    if holds_mask(logged):
        return compare(logged, listed) == "shorter"
    return _words(listed) != _words(logged) and _words(logged).startswith(_words(listed))


def _words(text: str) -> str:
    return _NOT_WORD.sub(" ", text.casefold()).strip() + " "
