"""The times, dates and amounts that the agent stated, against those in a tool's result."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from reducer.records import ToolRun, Turn, read_once
from reducer.truth.values.comparison import Mismatch, RunValues, contradiction
from reducer.truth.values.languages import LONGEST_SPEECH
from reducer.truth.values.matching import same
from reducer.truth.values.model import KINDS, Kind, Value
from reducer.truth.values.topics import stated_values

__all__ = ["Mismatch", "Statement", "agreement", "compare_stated", "statement"]

_MOST_OTHERS = 28
_MOST_VALUES = 40
_MOST_NAMES = 2
_SAID_OF_ANY_RUN = frozenset(
    {
        "true",
        "false",
        "none",
        "success",
        "confirmed",
        "booked",
        "scheduled",
        "cancelled",
        "sent",
        "done",
        "paid",
    }
)


class Statement:
    """Words of the agent's, with the values in them read when first needed."""

    def __init__(self, text: str, language: str | None = None) -> None:
        self.text = text
        self.lowered = text[:LONGEST_SPEECH].lower()
        self.spaced = f" {' '.join(self.lowered.replace(',', ' ').replace('.', ' ').split())} "
        self._language = language

    @cached_property
    def values(self) -> dict[Kind, list[Value]]:
        stated = stated_values(self.text, self._language)
        return {kind: found for kind in KINDS if (found := [each for each in stated if each.kind == kind])}


def statement(turn: Turn, text: str) -> Statement:
    """Some words of a turn, read once however often the turn is judged."""
    known = _statements(turn)
    if text not in known:
        known[text] = Statement(text, turn.language)
    return known[text]


@read_once
def _statements(turn: Turn) -> dict[str, Statement]:
    return {}


def compare_stated(said: Statement, run: ToolRun, *, others: Iterable[ToolRun] = ()) -> Mismatch | None:
    """A stated value that the run's result plainly contradicts.

    Pass the whole turn. `others` are the call's other recent runs: a value that they account for is let be.
    """
    values = RunValues(run)
    # Most confirmations are right, and need no look at any other run.
    doubted = [stated for stated in said.values.values() if contradiction(stated, values, ())]
    if not doubted:
        return None
    succeeded = (other for other in others if other.id != run.id and other.outcome == "succeeded")
    rest = [RunValues(other) for other in islice(succeeded, _MOST_OTHERS)]
    return next(filter(None, (contradiction(stated, values, rest) for stated in doubted)), None)


def agreement(said: Statement, run: ToolRun) -> int:
    """How well the words fit this run: above 0 where values and names agree, below where they clash."""
    score = min(len([name for name in _names(run) if name in said.lowered]), _MOST_NAMES)
    for kind, stated in said.values.items():
        recorded = _asserted(run)[kind]
        answers = set()
        for value in stated:
            if recorded and not value.aside:
                setting = RunValues(run).setting(value)
                answers |= {same(value, each, setting) for each in recorded}
        score += 2 if True in answers else -2 if False in answers else 0
    return score


@read_once
def _names(run: ToolRun) -> set[str]:
    values = RunValues(run)
    return (values.result.names | values.arguments.names) - _SAID_OF_ANY_RUN


@read_once
def _asserted(run: ToolRun) -> dict[Kind, list[Value]]:
    """Arguments count as well as the result, since a failed run has little else.

    A refusal often lists other slots, which are not what the run was about.
    """
    values = RunValues(run)
    recorded = values.arguments.values + ([] if run.outcome == "failed" else values.result.values)
    return {
        kind: [each for each in recorded if each.kind == kind and not each.aside][:_MOST_VALUES]
        for kind in KINDS
    }
