"""Speech, tools, whispers and incidents in one order, each with its anchor and its offset."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from console.call.margin import Incident, Margin
from console.frame.formats import anchor
from control_plane.log.projection import IMPORTED
from reducer.records import Called, Moment, Place, Returned, Turn
from reducer.state import CallState, Whisper

Copies = dict[str, list[Turn]]

_STILL_SPEAKING = Place(None, None, 0)


class Item(NamedTuple):
    subject: Moment | Whisper | Incident
    place: Place

    @property
    def anchor(self) -> str:
        match self.subject:
            case Turn(id=turn_id):
                return anchor("turn", turn_id)
            case Called(run=run) if run.returned is not None:
                return anchor("request", run.id)
            case Called(run=run) | Returned(run=run):
                return anchor("tool", run.id)
            case Whisper(id=whisper_id):
                return anchor("whisper", whisper_id)
        return anchor("event", self.place.arrival)


class Clock:
    """Offsets from the start of the call, as "1:05"."""

    def __init__(self, state: CallState, moments: Sequence[Moment], margin: Margin) -> None:
        # When an imported event reached us says nothing about the call.
        self._margin = Margin() if IMPORTED in state.cursor else margin
        firsts = (state.started_at or self._margin.time_of(1), moments[0].place.at if moments else None)
        self._start = min((each for each in firsts if each is not None), default=None)

    def offset(self, place: Place) -> str | None:
        at = self._margin.time_of(place.arrival) if place.at is None else place.at
        if at is None or self._start is None:
            return None
        minutes, seconds = divmod(int(max(at - self._start, 0)), 60)
        return (
            f"{minutes}:{seconds:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        )


def in_order(state: CallState, moments: Sequence[Moment], copies: Copies, margin: Margin) -> list[Item]:
    remarks = [Item(each, Place(None, None, each.arrival)) for each in state.whispers.values()]
    remarks += [Item(each, Place(None, None, seq)) for seq, each in margin.incidents if seq <= state.seq]
    remarks.sort(key=lambda item: item.place.arrival)
    spoken = [Item(each, each.place) for each in moments]
    if not state.ended:
        drafts = sorted(state.drafts.values(), key=lambda draft: draft.place.arrival)
        spoken += [Item(draft, _STILL_SPEAKING) for draft in drafts if draft.text]
    heard = _heard_from_here(moments, copies)
    items: list[Item] = []
    taken = 0
    for remark in remarks:
        position = bisect_left(heard, remark.place.arrival)
        if position < len(spoken) and _answers_its_draft(remark, spoken[position]):
            position += 1
        items += [*spoken[taken:position], remark]
        taken = max(taken, position)
    items += spoken[taken:]
    return [item for item, following in zip_longest(items, items[1:]) if not _joins(item, following)]


def _answers_its_draft(remark: Item, following: Item) -> bool:
    """A whisper drawn by partial speech arrives before the turn that the speech becomes."""
    whisper, turn = remark.subject, following.subject
    return (
        isinstance(whisper, Whisper)
        and isinstance(turn, Turn)
        and whisper.decision.turn_id == f"draft:{turn.role}"
    )


def _joins(item: Item, following: Item | None) -> bool:
    """A tool's request is shown with its result, unless something came between them."""
    return (
        isinstance(item.subject, Called)
        and following is not None
        and isinstance(following.subject, Returned)
        and following.subject.run is item.subject.run
    )


def _heard_from_here(moments: Sequence[Moment], copies: Copies) -> list[int]:
    """For each moment, when we first heard of it or of a later one. A record stands for its live copies."""

    def first_heard(moment: Moment) -> int:
        live = copies.get(moment.id, ()) if isinstance(moment, Turn) else ()
        return min(each.place.arrival for each in (moment, *live))

    return list(accumulate(map(first_heard, reversed(moments)), min))[::-1]
