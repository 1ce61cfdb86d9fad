"""Dates of birth: a date that is called one, a whole date of the last century, or a repeat of either."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from reducer.redaction.months import MONTHS
from reducer.redaction.number_words import VALUES, digit_groups, parts_of
from reducer.redaction.personal.masks import Found
from reducer.redaction.personal.passage import Passage, Word
from reducer.redaction.personal.words import HESITATIONS

_CARDINALS = {
    "one": "first primero primo premier primeiro erste",
    "two": "second",
    "three": "third dritte",
    "five": "fifth",
    "seven": "siebte",
    "eight": "eighth achte",
    "nine": "ninth",
    "twelve": "twelfth",
    "twenty": "twentieth",
    "thirty": "thirtieth",
}
# Those that are not their number with an ending.
_ORDINALS = {ordinal: number for number, ordinals in _CARDINALS.items() for ordinal in ordinals.split()}
_ORDINAL_ENDING = re.compile(r"(?:th|s?te[nr]?)$")
_NUMERAL = re.compile(r"(\d{1,2})(?:st|nd|rd|th|er|o)?|(\d{4}|\d{6}|\d{8})|(\d\d)t\d\d")
_JOINERS = HESITATIONS | {"of", "the", "on", "in", "and", "de", "del", "do", "y", "e", "et", "slash", "dash"}
_BEFORE_UNITS = (["y"], ["e"], ["et"])
_LEADING_ZERO = re.compile(r"\b0 ([1-9])\b")
_BETWEEN = re.compile(r"[ ,./'-]{0,3}")
_NOT_A_DATE_BEFORE = re.compile(r"(?:\d:|[$€£])$")
_NOT_A_DATE_AFTER = re.compile(
    r":\d| ?(?:years?|anos|anni|ans|jahre|[ap]\.?m|o'clock|weeks?|months?|days?)\b"
)
_ANOTHER_DATE = re.compile(
    r"\b(?:appointment|book\w{0,3}|(?:re)?schedul\w{1,3}|visit|come in|available|due|expir\w{1,5}|flight|next"
    r"|monday|tuesday|wednesday|thursday|friday|saturday|sunday|cita|appuntamento|rendez-vous"
    r"|termin|consulta)\b"
)
_BORN_AFTER = re.compile(r" geboren| is (?:my|his|her|your) (?:date of birth|birthday)")
_MOST_WORDS = 16
_LONGEST_LEAD_IN = 24
_LOOK_BACK = 40


@dataclass
class _Date:
    start: int
    end: int
    month: int | None = None
    # Digits as they were written, number words, and "" where one number ends and the next begins.
    parts: list[str] = field(default_factory=list)

    def numbers(self) -> list[str]:
        groups: list[str] = []
        for is_word, parts in groupby(self.parts, str.isalpha):
            said = [part for part in parts if part]
            groups += digit_groups(said) if is_word else said
        # "Oh three" is one number.
        return _LEADING_ZERO.sub(r"0\1", " ".join(groups)).split()

    def reading(self) -> tuple[list[int], str | None]:
        """The day and the month, in no order, and the year."""
        numbers = self.numbers()
        if len(numbers) == 1 and len(digits := numbers[0]) >= 6:
            is_year_first = len(digits) == 8 and digits[:2] in ("19", "20") and digits[4:6] <= "12"
            digits = digits[4:] + digits[:4] if is_year_first else digits
            numbers = [digits[:2], digits[2:4], digits[4:]]
        year = next((each for each in numbers if len(each) == 4), None)
        wanted = 1 if self.month else 2
        if year is not None:
            numbers.remove(year)
        elif len(numbers) > wanted + 1 and numbers[0] == "19" and int(numbers[1]) > 31:
            year, numbers = "".join(numbers[:2]), numbers[2:]
        elif len(numbers) > wanted:
            year, numbers = "".join(numbers[wanted:]), numbers[:wanted]
        return sorted([*map(int, numbers), *filter(None, [self.month])]), year

    def key(self) -> str | None:
        """None unless it is a whole date."""
        match self.reading():
            case [lesser, greater], str(year) if len(year) in (2, 4) and 0 < lesser <= 12 and greater <= 31:
                return f"{lesser}/{greater}/{year[-2:]}"
        return None


def find_births(passage: Passage) -> Iterator[Found]:
    answered = -1
    for date in _dates(passage):
        key = date.key()
        if _is_birth(date, key, passage, answered):
            # The day and the year may be given apart: "the fifth of April, that was 1973".
            answered = date.end if key else answered
            yield Found(date.start, date.end, "date_of_birth", (key,) if key else ())


def keys_of(passage: Passage) -> tuple[str, ...]:
    return tuple(filter(None, (date.key() for date in _dates(passage))))


def _is_birth(date: _Date, key: str | None, passage: Passage, answered: int) -> bool:
    folded, context = passage.folded, passage.context
    if mask := passage.mask_before(date.start, ["date_of_birth"]):
        return not (date.month and "and" in folded[mask.end : date.start])
    if key and (passage.known(key) or _BORN_AFTER.match(folded, date.end) or _is_long_ago(date, passage)):
        return True
    numbers = date.numbers()
    is_last = date.end + 4 >= len(folded)
    stands_alone = is_last and date.start <= _LONGEST_LEAD_IN
    digits = "".join(numbers)
    is_year = len(digits) == 4 and digits[:2] in ("19", "20")
    is_enough = bool(key or (date.month and numbers) or is_year or (context.growing and is_last and numbers))
    for label, end in passage.labels_before(date.start):
        if label == "date_of_birth" and answered < end and not passage.has_mask("date_of_birth"):
            is_next = date.start - end <= len(" is the ")
            return (is_enough or (is_next and len(digits) > 2)) and not _ANOTHER_DATE.search(
                folded, end, date.start
            )
    if _ANOTHER_DATE.search(folded, max(0, date.start - _LOOK_BACK), date.start):
        return False
    if "date_of_birth" in context.asked:
        is_part = is_enough or (len(context.asked) == 1 and stands_alone and 1 < len(digits) <= 8)
        return bool(key) or (
            answered < 0
            and not passage.has_mask("date_of_birth")
            and is_part
            and date.start <= 2 * _LOOK_BACK
        )
    return "date_of_birth" in context.begun and stands_alone and is_year and not date.month


def _is_long_ago(date: _Date, passage: Passage) -> bool:
    """Number words with no month may be any digits."""
    year = date.reading()[1] or ""
    is_written = any(sign in passage.folded[date.start : date.end] for sign in "/-.")
    return len(year) == 4 and year.startswith("19") and bool(date.month or is_written)


def _dates(passage: Passage) -> Iterator[_Date]:
    date: _Date | None = None
    joiners: list[str] = []
    for index, word in enumerate(passage.words):
        parts, month = _parts(word, passage), MONTHS.get(word.text)
        if date is not None:
            gap = passage.gap_before(index)
            is_apart = not _BETWEEN.fullmatch(gap) or len(joiners) > 3 or len(date.parts) > _MOST_WORDS
            # A date may have a pause in it, but one that is whole ends at the next.
            is_units = joiners in _BEFORE_UNITS and 0 < VALUES.get(word.text, 0) < 10
            has_paused = (bool(joiners) and not is_units) or gap not in (" ", "-", "/", ".")
            is_over = bool(month and (date.month or (gap == ", " and not joiners))) or (
                has_paused and bool(parts or month) and _has_its_year(date)
            )
            if is_apart or is_over or not (parts or month or word.text in _JOINERS):
                yield date
                date = None
        if parts or month:
            date = date or _Date(word.start, word.end)
            date.parts += [""] if month or "," in passage.gap_before(index) else []
            date.end, date.month, joiners = word.end, month or date.month, []
            date.parts += parts
        else:
            joiners.append(word.text)
    if date is not None:
        yield date


def _has_its_year(date: _Date) -> bool:
    year = date.reading()[1] or ""
    return date.key() is not None and year not in ("19", "20", "2000") and not year.endswith("00")


def _parts(word: Word, passage: Passage) -> list[str]:
    text = word.text
    if text[0].isdecimal():
        found = _NUMERAL.fullmatch(text)
        is_other = _NOT_A_DATE_BEFORE.search(passage.folded, max(0, word.start - 2), word.start)
        if found is None or is_other or (not found[3] and _NOT_A_DATE_AFTER.match(passage.folded, word.end)):
            return []
        return [found[found.lastindex or 0]]
    if text in ("um", "o") or (text == "oh" and passage.folded.startswith(",", word.end)):
        return []
    if parts := parts_of(text):
        return [] if _NOT_A_DATE_AFTER.match(passage.folded, word.end) else parts
    cardinal = _ORDINALS.get(text) or _ORDINALS.get(text[:-1]) or _ORDINAL_ENDING.sub("", text)
    return [cardinal, ""] if cardinal in VALUES and cardinal != "o" else []
