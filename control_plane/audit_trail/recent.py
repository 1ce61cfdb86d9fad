"""The reads and refusals that this node has lately entered, so that polling does not fill the record."""

import time
from collections import OrderedDict
from collections.abc import Hashable, Sequence

from control_plane.audit_trail.entries import Entry, Target

REPEAT_SECONDS = 300

_MOST_REMEMBERED = 20_000
# Each of these hands over a whole file of calls, so none is a repeat.
_ALWAYS_NEW = ".export"


class Recent:
    def __init__(self) -> None:
        self._entered_at: OrderedDict[Hashable, float] = OrderedDict()

    def news_in(self, entry: Entry, further: Sequence[Target]) -> list[Target] | None:
        """Those of `further` that are new. None if the whole entry is a repeat."""
        if entry.action.endswith(_ALWAYS_NEW) and entry.outcome == "succeeded":
            return list(further)
        news = [target for target in further if self._is_new(_mark(entry, target))]
        return news if news or self._is_new(_mark(entry, None)) else None

    def add(self, entry: Entry, further: Sequence[Target]) -> None:
        for target in (None, *further):
            self._entered_at[mark := _mark(entry, target)] = time.monotonic()
            self._entered_at.move_to_end(mark)
        while len(self._entered_at) > _MOST_REMEMBERED:
            self._entered_at.popitem(last=False)

    def _is_new(self, mark: Hashable) -> bool:
        return time.monotonic() - self._entered_at.get(mark, float("-inf")) > REPEAT_SECONDS


def _mark(entry: Entry, target: Target | None) -> Hashable:
    return entry.actor.key_id, entry.action, entry.outcome, *entry.targets, target
