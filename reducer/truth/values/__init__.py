"""The times, dates and amounts that the agent stated, against those in a tool's result."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from reducer.records import ToolRun


class Mismatch(Struct, frozen=True):
    """Both values are written by our own formatter, so `actual` may enter a whisper."""

    kind: Literal["time", "date", "amount"]
    stated: str
    actual: str


def compare_stated(
    text: str, run: ToolRun, *, language: str | None = None, others: Iterable[ToolRun] = ()
) -> Mismatch | None:
    """A value in `text` that the run's result plainly contradicts.

    Pass the whole turn. `others` are the call's other recent runs: a value that they account for is let be.
    """
    return None


def agreement(text: str, run: ToolRun, *, language: str | None = None) -> int:
    """How well `text` fits this run: above 0 where its values and names are the run's, below where they clash."""
    return 0
