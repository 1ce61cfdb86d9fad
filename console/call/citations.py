"""Links from what is said about a call to the turn that it rests on."""

from typing import NamedTuple

from console.call.fields import shortened
from console.call.order import Clock, Copies
from console.frame.formats import anchor
from reducer.records import Turn

_LONGEST_EXCERPT = 60


class Citation(NamedTuple):
    anchor: str
    label: str
    excerpt: str


class Citations:
    def __init__(self, turns: list[Turn], copies: Copies, clock: Clock) -> None:
        self._turns = turns
        self._clock = clock
        self._by_id = {turn.id: turn for turn in turns}
        self._by_id |= {copy.id: self._by_id[recorded] for recorded, live in copies.items() for copy in live}

    def of_turn(self, turn_id: str, quote: str = "") -> Citation | None:
        """A turn may be known under another id, as in a chat history, and is then found by the `quote`."""
        turn = self._by_id.get(turn_id)
        if turn is None and quote:
            turn = next((each for each in self._turns if quote in each.text), None)
        return None if turn is None else self._cite(turn)

    def of_caller_by(self, seq: int) -> Citation | None:
        """The caller's last turn that had arrived by then."""
        heard = [each for each in self._turns if each.role == "caller" and each.place.arrival <= seq]
        return self._cite(heard[-1]) if heard else None

    def _cite(self, turn: Turn) -> Citation:
        offset = self._clock.offset(turn.place)
        label = f"{turn.role.title()} at {offset}" if offset else f"{turn.role.title()}'s turn"
        return Citation(anchor("turn", turn.id), label, shortened(turn.text, _LONGEST_EXCERPT))
