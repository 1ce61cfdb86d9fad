"""What a card number looks like: an issuer's prefix, one of that issuer's lengths, and a Luhn check digit."""

import re
from collections.abc import Iterator
from itertools import pairwise

from reducer.redaction.runs import Group, Run

SHORTEST, LONGEST = 13, 19

_ISSUERS = (
    (re.compile("4"), (13, 16, 19)),  # Visa
    (re.compile("5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720"), (16,)),  # Mastercard
    (re.compile("3[47]"), (15,)),  # American Express
    (re.compile("30[0-59]|3[689]"), (14, 16)),  # Diners Club
    (re.compile("35|220[0-4]"), (16, 19)),  # JCB, Mir
    (re.compile("5[06-8]|6|8[12]"), (16, 17, 18, 19)),  # Maestro, Discover, UnionPay, RuPay, Elo
)
_PRINTED = ((4, 4, 4, 4, 3), (4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (8, 8))
_DOUBLED = str.maketrans("0123456789", "0246813579")


def starts_like_card(digits: str) -> bool:
    return any(prefix.match(digits) for prefix, _ in _ISSUERS)


def is_card(digits: str) -> bool:
    if not any(len(digits) in lengths and prefix.match(digits) for prefix, lengths in _ISSUERS):
        return False
    return sum(map(int, digits[::-2] + digits[-2::-2].translate(_DOUBLED))) % 10 == 0


def cards_in(run: Run, folded: str) -> Iterator[tuple[int, int]]:
    """The spans of whole card numbers.

    One number in ten passes Luhn's check, so part of a run counts only if it is set apart or grouped as
    cards are.
    """
    if len(run.digits) < SHORTEST:
        return
    if not run.glued and (is_card(run.digits) or _dictated_with_more(run)):
        yield run.start, run.end
        return
    for clause in _clauses(run.groups, folded):
        if not any(group.glued for group in clause) and is_card("".join(group.digits for group in clause)):
            yield clause[0].start, clause[-1].end
    groups, shape, index = run.groups, run.shape, 0
    while index < len(groups):
        size = _printed_card(groups[index : index + 5], shape[index : index + 5])
        if size:
            yield groups[index].start, groups[index + size - 1].end
        index += size or 1


def _clauses(groups: list[Group], folded: str) -> list[list[Group]]:
    clauses = [[groups[0]]]
    for before, group in pairwise(groups):
        if folded[before.end : group.start] not in ("", " ", "-"):
            clauses.append([])
        clauses[-1].append(group)
    return clauses


def _printed_card(groups: list[Group], shape: tuple[int, ...]) -> int:
    """How many of the first groups make a card."""
    if shape[0] >= SHORTEST:
        return int(not groups[0].glued and is_card(groups[0].digits))
    for printed in _PRINTED:
        size = len(printed)
        if shape[:size] == printed and is_card("".join(group.digits for group in groups[:size])):
            return size
    return 0


def _dictated_with_more(run: Run) -> bool:
    """A card read out along with a false start, its expiry date or its code."""
    spoken = any(group.spoken for group in run.groups)
    if not spoken and (max(run.shape) > 2 or len(run.digits) > 24):
        return False
    digits = run.digits.removeprefix("0")  # "Oh, four two..."
    return any(is_card(digits[:size]) or (spoken and is_card(digits[-size:])) for size in (15, 16))
