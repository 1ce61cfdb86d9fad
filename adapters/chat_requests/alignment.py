"""Where a request's history meets the last one's, though it may have been cut, edited or rewound."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# The end of the last history is looked for this far back in one that has shifted.
_FURTHEST = 2000


class Stretch(NamedTuple):
    """Known items, and the request's items that stand where they stood."""

    known: range
    fresh: range
    is_same: bool


def locate(known: Sequence[str], expected: int, length: int, print_at: Callable[[int], str]) -> int | None:
    """The request's index of the first known fingerprint, which is negative if that was cut off."""
    agreed = _common_start(known, map(print_at, range(expected, length)))
    if agreed and 2 * agreed >= len(known):
        return expected
    places: dict[str, list[int]] = {}
    for place, fingerprint in enumerate(known):
        places.setdefault(fingerprint, []).append(place)
    votes = Counter(
        index - place
        for index in range(max(0, length - _FURTHEST), length)
        for place in places.get(print_at(index), ())
    )
    best = max(votes, key=lambda start: (votes[start], -abs(start - expected)), default=None)
    if best is None:
        return None
    # One "yes" in common does not make two histories the same.
    overlap = min(best + len(known), length) - max(best, 0)
    return best if votes[best] > 1 or overlap <= 3 else None


def stretches(known: Sequence[str], fresh: Sequence[str]) -> Iterator[Stretch]:
    same = _common_start(known, iter(fresh))
    if same:
        yield Stretch(range(same), range(same), True)
    matcher = SequenceMatcher(None, known[same:], fresh[same:], autojunk=False)
    for verb, *bounds in matcher.get_opcodes():
        known_from, known_to, fresh_from, fresh_to = (same + bound for bound in bounds)
        yield Stretch(range(known_from, known_to), range(fresh_from, fresh_to), verb == "equal")


def _common_start(known: Sequence[str], fresh: Iterator[str]) -> int:
    for count, fingerprint in enumerate(known):
        if fingerprint != next(fresh, None):
            return count
    return len(known)
