"""Phone numbers, national ids, bank accounts, health ids and postcodes: by their shape, or by their label."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import phonenumbers

from reducer.config import DetailKind
from reducer.redaction import cues
from reducer.redaction.months import MONTHS
from reducer.redaction.personal.masks import Found
from reducer.redaction.personal.passage import Passage, Word
from reducer.redaction.personal.words import EVERYDAY
from reducer.redaction.runs import Group, Run
from reducer.truth.tool_words import word_set

# The kind that each label stands for, and the fewest digits that make a value of it.
_LABELLED: dict[str, tuple[DetailKind, int]] = {
    "phone": ("phone", 3),
    "national_id": ("national_id", 2),
    "bank_account": ("bank_account", 3),
    "health_id": ("health_id", 2),
    "postcode": ("address", 2),
}
KINDS: tuple[DetailKind, ...] = ("national_id", "bank_account", "health_id", "phone")
_SHAPES: dict[DetailKind, re.Pattern[str]] = {
    "national_id": re.compile(
        r"(?<![\w-])(?:\d{3}-\d\d-\d{4}"  # United States
        r"|[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"  # United Kingdom
        r"|[A-Z]{6}\d\d[A-EHLMPR-T]\d\d[A-Z]\d{3}[A-Z]"  # Italy
        r"|(?:\d{8}|[XYZ]\d{7})-?[A-HJ-NP-TV-Z]"  # Spain
        r"|[12] \d\d [01]\d \d[\dAB] \d{3} \d{3}(?: \d\d)?"  # France
        r"|\d{3}\.\d{3}\.\d{3}-\d\d)(?![\w-])"  # Brazil
    ),
    "address": re.compile(
        r"(?<![\w-])(?:[A-Z]{1,2}\d[A-Z\d]? \d(?![AP]M)[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)(?![\w-])"
    ),
}
_IBAN = re.compile(r"(?<![a-z\d])[a-z]{2}\d\d(?: ?[a-z\d]){11,30}")
_SHORTEST_IBAN = 15
# Where a number is dialled with a leading zero, and where it is not.
_WITH_ZERO = ("GB", "FR", "DE", "IT", "AU", "IE")
_WITHOUT_ZERO = ("ES", "IT", "PT", "MX", "BR")
_ALPHABET = word_set("""
    alpha alfa bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar papa
    quebec romeo sierra tango uniform victor whiskey xray yankee zulu""")
_ALSO_WORDS = frozenset("aeiosy")
_WITHIN_A_CODE = re.compile(
    r"[ ,./-]{0,3}(?:(?:dash|hyphen|slash|space|uh|um|then|ray|as in|(?:as in|for"
    r"|like) [a-z]{2,12})[ ,]{1,2}){0,2}"
)
_ORDINAL_OR_HOUR = re.compile(r"\d{1,2}(?:st|nd|rd|th|am|pm|h\d{0,2})")
_HALF_OF_DAY = re.compile(r"\b[ap]\.? ?m\b(?! [a-z\d]\b)")
_PUNCTUATED = re.compile(r"\d[:.]\d|\d{4}-\d\d-\d\d|\d/\d\d?/\d")
_BREAK = re.compile(r"[.?!;] |\n|\b(?:and|y|et|und|is|it|so|yes|ok|okay)\b")
_CLOCK_BEFORE = re.compile(r"\b(?:at|by|until|around|before|after|las|alle|um) $")
_SAYS_WHAT = re.compile(r"\W{0,4}(?:(?:number|is|it's|es|e|est|ist|lautet|uh|um)\W{1,3}){0,4}")
_ENOUGH_FOR_A_PHONE = 7
_ENOUGH_TO_KNOW = 5
_LONGEST_CODE = 16
_LONGEST_LEAD_IN = 24


class _Code(NamedTuple):
    """Digits, with any letters that are written or spelled out among them."""

    start: int
    end: int
    digits: str
    run: Run | None = None
    letters: int = 0


def find_numbers(passage: Passage) -> Iterator[Found]:
    if not passage.has_numbers:
        return
    for kind, shape in _SHAPES.items():
        for found in shape.finditer(passage.text):
            yield Found(*found.span(), kind, keys_of(found[0]))
    yield from _ibans(passage.folded)
    runs = [part for run in passage.runs for part in _parts(run, passage.folded)]
    answered = 0
    for code in _codes(passage, runs):
        if found_kind := _by_context(code, passage, answered):
            answered = code.end
            yield _found(code, found_kind, passage.folded)
    for run in runs:
        if found_kind := _by_shape(run, passage):
            yield _found(_Code(run.start, run.end, run.digits), found_kind, passage.folded)


def keys_of(value: str) -> tuple[str, ...]:
    return _keys("".join(filter(str.isdecimal, value)), value.lower())


def _keys(digits: str, written: str) -> tuple[str, ...]:
    """A short code, or the last digits of a number, which is said again with or without its prefix."""
    if len(digits) >= _ENOUGH_TO_KNOW:
        return (f"#{digits[-_ENOUGH_FOR_A_PHONE:]}",)
    code = "".join(filter(str.isalnum, written))
    return (f"#{code}",) if _ENOUGH_TO_KNOW <= len(code) <= _LONGEST_CODE and not code.isalpha() else ()


def _found(code: _Code, kind: DetailKind, folded: str) -> Found:
    before = folded[max(0, code.start - 2) : code.start]
    opening = len(before) - len(before.rstrip("+(" if ")" in folded[code.start : code.end] else "+"))
    return Found(code.start - opening, code.end, kind, _keys(code.digits, folded[code.start : code.end]))


def _ibans(folded: str) -> Iterator[Found]:
    """The pattern runs on into the next words, so the check digits say where the number ends."""
    for found in _IBAN.finditer(folded):
        for end in range(found.end(), found.start() + _SHORTEST_IBAN - 1, -1):
            compact = folded[found.start() : end].replace(" ", "")
            if folded[end : end + 1].isalnum() or not folded[end - 1].isalnum() or not compact.isascii():
                continue
            number = "".join(str(int(each, 36)) for each in compact[4:] + compact[:4])
            if sum(map(str.isdigit, compact)) >= 10 and int(number) % 97 == 1:
                yield Found(found.start(), end, "bank_account", keys_of(compact))
                break


def _parts(run: Run, folded: str) -> Iterator[Run]:
    """A whole number, less the time or the count that the next words begin with."""
    parts: list[list[Group]] = [[]]
    size = 0
    for group in run.groups:
        gap = folded[parts[-1][-1].end : group.start] if parts[-1] else ""
        is_count = (
            size and len(group.digits) < 3 and not group.spoken and cues.UNIT_AFTER.match(folded, group.end)
        )
        if is_count or "\n" in gap or "+" in gap or (size >= _ENOUGH_FOR_A_PHONE and _BREAK.search(gap)):
            parts.append([])
            size = 0
        parts[-1].append(group)
        size += len(group.digits)
    for groups in parts:
        yield Run(groups, groups[0].start, groups[-1].end, "".join(group.digits for group in groups))


def _codes(passage: Passage, runs: list[Run]) -> Iterator[_Code]:
    pieces = [_Code(run.start, run.end, run.digits, run) for run in runs]
    pieces += (_Code(word.start, word.end, "") for word in passage.words if _is_part_of_a_code(word, passage))
    chain: list[_Code] = []
    end = 0
    for piece in sorted(pieces, key=lambda piece: piece.start):
        if chain and piece.start > end:
            are_two_numbers = piece.run is not None and chain[-1].run is not None
            gap = passage.folded[end : piece.start]
            if are_two_numbers or not _WITHIN_A_CODE.fullmatch(gap) or (gap == ". " and piece.run):
                yield _joined(chain, end, passage)
                chain = []
        chain.append(piece)
        end = max(end, piece.end)
    if chain:
        yield _joined(chain, end, passage)


def _is_part_of_a_code(word: Word, passage: Passage) -> bool:
    text = word.text
    if any(end == word.end for _, end in passage.labels_before(word.end)):
        return False
    if not text.isalpha():
        return text.isalnum() and not text.isdecimal() and not _ORDINAL_OR_HOUR.fullmatch(text)
    if len(text) == 1:
        if any(_HALF_OF_DAY.match(passage.folded, max(0, word.start - back)) for back in (0, 2, 3)):
            return False
        is_a_word = text in _ALSO_WORDS and (text == "i" or not passage.is_capitalised(word))
        following = passage.folded[word.end : word.end + 4]
        return not is_a_word or (not (following[:1] in " '" and following[1:3].isalpha()) and text != "s")
    is_in_capitals = len(text) <= 4 and passage.text[word.start : word.end].isupper() and text not in EVERYDAY
    return is_in_capitals or (text in _ALPHABET and text not in MONTHS)


def _joined(chain: list[_Code], end: int, passage: Passage) -> _Code:
    start = chain[0].start
    written = "".join(filter(str.isdecimal, passage.folded[start:end]))
    digits = max("".join(piece.digits for piece in chain), written, key=len)
    words = (passage.folded[piece.start : piece.end] for piece in chain if piece.run is None)
    return _Code(
        start,
        end,
        digits,
        letters=sum(1 if word in _ALPHABET else sum(map(str.isalpha, word)) for word in words),
    )


def _by_context(code: _Code, passage: Passage, answered: int) -> DetailKind | None:
    """`answered` is where the last value ended: a value uses up the label or the question before it."""
    folded, context, size = passage.folded, passage.context, len(code.digits)
    if (mask := passage.mask_before(code.start, KINDS)) and not cues.UNIT_AFTER.match(folded, code.end):
        return mask.masks if size or mask.end == code.start else None
    if not size or _is_a_quantity(code, folded):
        return None
    keys = _keys(code.digits, folded[code.start : code.end])
    if known := next(filter(None, map(passage.known, keys)), None):
        return known
    is_long = size + code.letters >= _ENOUGH_TO_KNOW
    is_last = code.end + 4 >= len(folded)
    stands_alone = code.start <= _LONGEST_LEAD_IN and is_last and (size > 1 or context.growing)
    if not is_long and _CLOCK_BEFORE.search(folded, max(0, code.start - 8), code.start):
        return None
    for label, end in passage.labels_before(code.start):
        if label == "other":
            return None
        if label in _LABELLED:
            kind, fewest = _LABELLED[label]
            is_next = _SAYS_WHAT.fullmatch(folded, end, code.start) is not None
            if is_long or (
                answered < end and not passage.has_mask(kind) and size >= (fewest if is_next else 4)
            ):
                return kind
            if is_next and is_last and context.growing:
                return kind
            break
    may_grow = context.growing and is_last and size > 1 and not answered
    for label, (kind, fewest) in _LABELLED.items():
        if label in context.asked and (
            is_long or stands_alone or (not answered and size > fewest) or may_grow
        ):
            return _likeliest(code, context.asked) or kind
    return next((kind for kind in KINDS if kind in context.begun and (is_long or stands_alone)), None)


def _likeliest(code: _Code, asked: frozenset[str]) -> DetailKind | None:
    """For a question that asked for several things."""
    if "postcode" in asked and len(code.digits) <= _ENOUGH_TO_KNOW:
        return "address"
    is_phone = "phone" in asked and _is_phone(code.digits, is_grouped=True)
    return "phone" if is_phone else next((kind for kind in KINDS if kind in asked), None)


def _is_a_quantity(code: _Code, folded: str) -> bool:
    """An amount, a time, a date or a count."""
    sign = cues.SIGN_BEFORE.search(folded, max(0, code.start - 18), code.start)
    if sign and sign[0][0] not in "+*•x":
        return True
    if len(code.digits) >= _ENOUGH_FOR_A_PHONE:
        return False
    if _HALF_OF_DAY.match(folded, code.end + 1):
        return True
    is_punctuated = _PUNCTUATED.search(folded, max(0, code.start - 2), code.end + 2)
    return bool(is_punctuated or cues.UNIT_AFTER.match(folded, code.end))


def _by_shape(run: Run, passage: Passage) -> DetailKind | None:
    folded = passage.folded
    if not _ENOUGH_FOR_A_PHONE <= len(run.digits) <= 15 or run.glued:
        return None
    if folded.endswith(("+", "+(", "plus "), 0, run.start):
        return "phone" if phonenumbers.is_possible_number_string(f"+{run.digits}", "ZZ") else None
    if _is_a_quantity(_Code(run.start, run.end, run.digits), folded) or cues.UNIT_AFTER.match(
        folded, run.end
    ):
        return None
    if passage.label_before(run.start) == "other" and run.shape != (3, 3, 4):
        return None
    if run.shape == (3, 2, 4):
        return "national_id"
    is_printed = run.shape in ((3, 3, 4), (1, 3, 3, 4)) or (
        run.shape == (3, 4) and folded[run.start + 3] == "-"
    )
    return "phone" if is_printed or _is_phone(run.digits, is_grouped=len(run.groups) > 1) else None


def _is_phone(digits: str, *, is_grouped: bool) -> bool:
    """Most runs of nine or ten digits are a valid number somewhere, so those count only if said in groups."""
    if not 9 <= len(digits) <= 15:
        return False
    regions = _WITH_ZERO if digits[0] == "0" else ("US", *(_WITHOUT_ZERO if is_grouped else ()))
    return any(_is_valid(digits, region) for region in regions)


def _is_valid(digits: str, region: str) -> bool:
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(digits, region))
    except phonenumbers.NumberParseException:
        return False
