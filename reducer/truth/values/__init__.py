"""The times, dates and amounts that the agent stated, against those in a tool's result."""

from collections.abc import Iterable
from itertools import islice

from reducer.records import ToolRun
from reducer.truth.values.comparison import Mismatch, RunValues, contradiction
from reducer.truth.values.languages import LONGEST_SPEECH
from reducer.truth.values.matching import same
from reducer.truth.values.model import KINDS
from reducer.truth.values.topics import stated_values

__all__ = ["Mismatch", "agreement", "compare_stated"]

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


def compare_stated(
    text: str, run: ToolRun, *, language: str | None = None, others: Iterable[ToolRun] = ()
) -> Mismatch | None:
    """A value in `text` that the run's result plainly contradicts.

    Pass the whole turn. `others` are the call's other recent runs: a value that they account for is let be.
    """
    stated = stated_values(text, language)
    if not stated:
        return None
    values = RunValues(run)
    succeeded = (other for other in others if other.id != run.id and other.outcome == "succeeded")
    rest = [RunValues(other) for other in islice(succeeded, _MOST_OTHERS)]
    for kind in KINDS:
        if mismatch := contradiction([value for value in stated if value.kind == kind], values, rest):
            return mismatch
    return None


def agreement(text: str, run: ToolRun, *, language: str | None = None) -> int:
    """How well `text` fits this run: above 0 where values and names agree, below where they clash.

    Arguments count as well as the result, since a failed run has little else.
    """
    values = RunValues(run)
    records = (values.result, values.arguments)
    stated = [value for value in stated_values(text, language) if not value.aside]
    score = 0
    for kind in KINDS:
        # A refusal often lists other slots, which are not what the run was about.
        recorded = values.arguments.of_kind(kind) + (
            [] if run.outcome == "failed" else values.result.of_kind(kind)
        )
        answers = [
            same(value, each, setting)
            for value, setting in ((value, values.setting(value)) for value in stated if value.kind == kind)
            for each in recorded[:_MOST_VALUES]
            if not each.aside
        ]
        score += 2 if any(answers) else -2 if False in answers else 0
    words = text[:LONGEST_SPEECH].lower()
    names = {name for record in records for name in record.names - _SAID_OF_ANY_RUN if name in words}
    return score + min(len(names), _MOST_NAMES)
