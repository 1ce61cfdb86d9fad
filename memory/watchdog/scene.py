"""A turn in its surroundings. All but `turn_number` reads only Σ's bounded windows."""

from functools import cached_property

from memory.watchdog.facts import Fact, facts
from reducer.records import Turn
from reducer.redaction.runs import fold
from reducer.state import CallState

_READ_CHARACTERS = 1500
_LONG_AGO = 1000


class Scene:
    def __init__(self, state: CallState, turn: Turn, before: Turn | None = None) -> None:
        self.state = state
        self.turn = turn
        self.before = before
        self.text = turn.text[:_READ_CHARACTERS]
        self.folded = folded(turn)

    @property
    def facts(self) -> list[Fact]:
        return facts(self.state.ledger)

    @cached_property
    def earlier_caller_turns(self) -> list[Turn]:
        return [turn for turn in caller_turns(self.state) if turn.place.arrival < self.turn.place.arrival]

    def age(self, fact: Fact) -> int:
        """How many turns the caller has taken between the fact and this turn. Below 0 unless it is older."""
        source = self.state.turns.get(fact.entry.turn_id)
        if source is None:
            return -1
        if source.id not in self.state.recent_turns:
            return _LONG_AGO
        if source.place.arrival >= self.turn.place.arrival:
            return -1
        return sum(turn.place.arrival > source.place.arrival for turn in self.earlier_caller_turns)


def folded(turn: Turn) -> str:
    return fold(turn.text[:_READ_CHARACTERS])


def caller_turns(state: CallState) -> list[Turn]:
    """The recent ones, by one route only."""
    turns = [turn for turn in map(state.turns.__getitem__, state.recent_turns) if turn.role == "caller"]
    return [turn for turn in turns if not turn.on_record] or turns


def is_second_report(state: CallState, turn: Turn) -> bool:
    """Where a speaker is heard live, the platform's history only repeats it, and later."""
    return turn.on_record and any(
        other.role == turn.role and other.final and not other.on_record
        for other in map(state.turns.__getitem__, state.recent_turns)
    )


def turn_number(state: CallState, turn: Turn) -> int:
    """This reads the whole call, so it is asked only when a fact is kept, and those are limited."""
    return sum(
        other.role == "caller"
        and other.on_record == turn.on_record
        and other.place.arrival <= turn.place.arrival
        and bool(other.text)
        for other in state.turns.values()
    )
