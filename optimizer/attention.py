"""Which reports the critic reads: the worst calls first."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from grading.ssr.table import LABELS, nearest_label
from reducer.judgement import Label

MOST_READ = 16

# A call counts three times as much as one that went a step better.
_WEIGHTS: dict[Label, int] = {label: 3**steps for steps, label in enumerate(reversed(LABELS))}


class Graded(NamedTuple):
    call_id: UUID
    score: float
    source: str


class Band(NamedTuple):
    """The calls nearest to one label, and their share of the critic's attention."""

    label: Label
    by_source: dict[str, int]
    attention: float


def bands(calls: Sequence[Graded]) -> list[Band]:
    sources = {label: Counter(call.source for call in group) for label, group in _grouped(calls).items()}
    weights = {label: _WEIGHTS[label] * counts.total() for label, counts in sources.items()}
    total = sum(weights.values()) or 1
    return [Band(label, dict(sources[label]), round(weights[label] / total, 3)) for label in LABELS]


def chosen(newest_first: Sequence[Graded], most: int = MOST_READ) -> list[Graded]:
    """Places go to the bands in proportion to attention, after one each, so a good call is seen too."""
    groups = _grouped(newest_first)
    places: Counter[Label] = Counter()

    def claim(label: Label) -> float:
        return _WEIGHTS[label] * len(groups[label]) / places[label] if places[label] else float("inf")

    for _ in range(min(most, len(newest_first))):
        places[max((label for label in LABELS if places[label] < len(groups[label])), key=claim)] += 1
    return [call for label in LABELS for call in groups[label][: places[label]]]


def _grouped(calls: Sequence[Graded]) -> dict[Label, list[Graded]]:
    groups: dict[Label, list[Graded]] = {label: [] for label in LABELS}
    for call in calls:
        groups[nearest_label(call.score)].append(call)
    return groups
