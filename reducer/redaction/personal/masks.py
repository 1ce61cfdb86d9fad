"""What stands in place of a personal detail, and how a masked text lines up with its original."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reducer.config import DetailKind

Span = tuple[int, int]

LABELS: dict[DetailKind, str] = {
    "name": "name",
    "phone": "phone",
    "email": "email",
    "date_of_birth": "dob",
    "address": "address",
    "national_id": "national id",
    "bank_account": "bank account",
    "health_id": "health id",
    "custom": "private",
}
KINDS = {label: kind for kind, label in LABELS.items()}

# No vowel and no digit, so that nothing reads a tag as a word or a number.
_TAG_LETTERS = "bcdfghjklmnpqrstvwxz"
_TAG_LENGTH = 4
MASK = re.compile(rf"\[({'|'.join(KINDS)})(?: [{_TAG_LETTERS}]{{{_TAG_LENGTH}}})?\]")
_MASKS_IN_A_ROW = re.compile(rf"{MASK.pattern}(?: ?{MASK.pattern})*")
_REPEATED = re.compile(r"(\[[a-z ]{3,12}\])(?: \1)+")
_MOST_HIDDEN = 640


class Found(NamedTuple):
    """A detail in a text. It is known again, with no cue, by any of its `keys`."""

    start: int
    end: int
    kind: DetailKind
    keys: tuple[str, ...] = ()


def mask_of(kind: DetailKind, number: int) -> str:
    """The tag tells two values apart, so that two bookings for two people are not one made twice."""
    size = len(_TAG_LETTERS)
    tag = "".join(_TAG_LETTERS[number // size**place % size] for place in range(_TAG_LENGTH))
    return f"[{LABELS[kind]} {tag}]"


def holds_mask(text: str) -> bool:
    return "[" in text and MASK.search(text) is not None


def without_masks(text: str) -> str:
    return MASK.sub("", text)


def without_tags(text: str) -> str:
    return _REPEATED.sub(r"\1", MASK.sub(r"[\1]", text)) if "[" in text else text


def line_up(masked: str, original: str) -> list[tuple[Span, Span]] | None:
    """Where each mask stands, and where what it hides does. None if the other words differ."""
    masks = [found.span() for found in _MASKS_IN_A_ROW.finditer(masked)]
    first, *others = _between(masked, masks)
    if not original.startswith(first) or (not masks and masked != original):
        return None
    pairs, start = [], len(first)
    for mask, after in zip(masks, others, strict=True):
        end = original.find(after, start + 1, start + 1 + _MOST_HIDDEN + len(after))
        if mask is masks[-1]:
            end = len(original) - len(after) if original.endswith(after) else -1
        if end <= start:
            return None
        pairs.append((mask, (start, end)))
        start = end + len(after)
    return pairs


def carried_over(span: Span, pairs: list[tuple[Span, Span]]) -> Span:
    """A span of the first of two lined-up texts, in the second. It takes in any detail that it touches."""
    start, end = span
    for (first, last), (other_first, other_last) in pairs:
        if span[0] >= first:
            start = other_first if span[0] < last else other_last + span[0] - last
        if span[1] > first:
            end = other_last + max(span[1] - last, 0)
    return start, end


def _between(text: str, spans: list[Span]) -> Iterator[str]:
    done = 0
    for start, end in spans:
        yield text[done:start]
        done = end
    yield text[done:]
