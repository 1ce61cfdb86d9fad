"""Runs of numbers in a text, however they are written or spoken."""

import re
import string
from dataclasses import dataclass

from reducer.redaction.number_words import (
    DIGIT_NAMES,
    FILLERS,
    FRENCH_DIGITS,
    MISHEARD,
    PORTUGUESE,
    REPEATS,
    SCALES,
    VALUES,
    digit_groups,
    parts_of,
)

# Every replacement is one character, so that offsets in the folded text hold for the original.
_PLAIN = str.maketrans(
    "İáàâãäéèêëíìîïóòôõöúùûüçñßÁÀÂÃÄÉÈÊËÍÌÎÏÓÒÔÕÖÚÙÛÜÇÑ’",
    "iaaaaaeeeeiiiiooooouuuucnsaaaaaeeeeiiiiooooouuuucn'",
)
_LETTERS_ONLY = bytes(
    byte if chr(byte) in string.ascii_lowercase else ord("0" if chr(byte) in string.digits else " ")
    for byte in range(256)
)
_NUMBER_WORDS = frozenset(word.encode() for word in (*VALUES, *REPEATS))
_DIGIT = re.compile(r"\d")

_DAY, _MONTH = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])"
_OTHER_NUMBERS = (
    r"(?:19|20)\d\d-\d\d-\d\d",
    rf"{_DAY}[./-]{_DAY}[./-](?:19|20)?\d\d",
    rf"{_MONTH}/(?:20)?\d\d",
    r"[0-2]?\d:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?",
    r"(?!\d{4}\.\d{4}\b|\d{8}\.\d{8}\b)\d{1,12}\.\d+",
)
_TOKEN = re.compile(
    r"(?P<other>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    rf"|(?=\d)(?<!\d[./-])(?:{'|'.join(_OTHER_NUMBERS)})(?![./-]?\d))"
    r"|(?P<digits>\d+)|(?P<word>[a-z]+)|(?P<escape>\\[nrt]|%20)"
)
_BETWEEN_DIGITS = re.compile(r"[\s,._/+*|;'!?·•…，、。．－\-\u00ad\u200b-\u2015\u2060\u2212\ufeff]*")
_ATTACHED = ("", "_", "-")
_CARD_WORDS = frozenset({"card", "cc", "pan", "visa", "amex", "mastercard", "number", "cardnumber", "is"})
_CODE_WORDS = frozenset({"cvv", "cvc"})
_LETTERS_AFTER = re.compile(r"(?!exp|cv[vc])[a-z]")
_MOST_FILLERS = 4
_DIGITS_PER_WORD = 4


@dataclass(slots=True)
class Group:
    """Digits written together, or one spoken number. A `glued` group is part of an identifier."""

    start: int
    end: int
    digits: str
    spoken: bool = False
    glued: bool = False


@dataclass(slots=True)
class Run:
    """Groups with nothing between them but punctuation and hesitation."""

    groups: list[Group]
    start: int
    end: int
    digits: str

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(group.digits) for group in self.groups)

    @property
    def glued(self) -> bool:
        return any(group.glued for group in self.groups)


def fold(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_PLAIN).lower()


def most_digits(folded: str) -> int:
    """A quick upper bound on the digits in a text, in any form. Most speech has none."""
    letters = folded.encode("ascii", "replace").translate(_LETTERS_ONLY)
    bound = letters.count(b"0") if folded.isascii() else len(_DIGIT.findall(folded))
    words = letters.replace(b"0", b" ").split()
    if not _NUMBER_WORDS.isdisjoint(words):
        bound += _DIGITS_PER_WORD * sum(word in _NUMBER_WORDS for word in words)
    for scale in SCALES:
        if scale in folded:
            return len(folded)
    return bound


def find_runs(folded: str) -> list[Run]:
    tokens = list(_TOKEN.finditer(folded))
    builder = _Builder()
    end, in_identifier, word = 0, False, ""
    for index, token in enumerate(tokens):
        gap, end = folded[end : token.start()], token.end()
        if gap != " " and not _BETWEEN_DIGITS.fullmatch(gap):
            builder.close()
        attached = in_identifier and gap in _ATTACHED
        if token.lastgroup == "digits":
            in_identifier = _add_digits(builder, token, attached, word)
            word = ""
        elif token.lastgroup == "word":
            word = token[0]
            in_identifier = not _add_word(builder, tokens, index, "," in gap)
        else:
            in_identifier = False
            if token.lastgroup == "other":
                builder.close()
    builder.close()
    return builder.runs


def _add_digits(builder: "_Builder", token: re.Match[str], attached: bool, word_before: str) -> bool:
    """Whether the digits are part of an identifier."""
    digits = token[0] if token[0].isascii() else "".join(str(int(digit)) for digit in token[0])
    if word_before in _CODE_WORDS or (word_before in _CARD_WORDS and len(digits) > 12):
        attached = False
    glued = attached or _LETTERS_AFTER.match(token.string, token.end()) is not None
    if glued and len(digits) < 4:
        builder.close()
    else:
        builder.add_digits(Group(token.start(), token.end(), digits, glued=glued))
    return glued


def _add_word(builder: "_Builder", tokens: list[re.Match[str]], index: int, after_comma: bool) -> bool:
    """Whether the word is a number."""
    token = tokens[index]
    word = token[0]
    if word == "um" and PORTUGUESE.isdisjoint(near[0] for near in tokens[max(0, index - 16) : index + 16]):
        word = "umm"
    elif word == "cents" and tokens[index - 1][0] not in FRENCH_DIGITS:
        builder.close()
        return False
    elif word in MISHEARD and builder.after_spoken_digit and _is_spoken_digit(tokens, index + 1):
        word = MISHEARD[word]
    if parts := parts_of(word):
        builder.add_words(parts, token.start(), token.end(), afresh=after_comma or len(parts) > 1)
    elif word in FILLERS:
        builder.add_filler(word)
    else:
        builder.close()
    return bool(parts)


def _is_spoken_digit(tokens: list[re.Match[str]], index: int) -> bool:
    return any(VALUES.get(token[0], 10) < 10 or token[0] in MISHEARD for token in tokens[index : index + 1])


class _Builder:
    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._groups: list[Group] = []
        self._words: list[str] = []
        self._span = (0, 0)
        self._fillers = 0

    @property
    def after_spoken_digit(self) -> bool:
        return bool(self._words) and not self._fillers and VALUES.get(self._words[-1], 10) < 10

    def add_digits(self, group: Group) -> None:
        if self._words and self._words[-1] in REPEATS and len(group.digits) == 1:
            # "double 4"
            self.add_words([DIGIT_NAMES[int(group.digits)]], group.start, group.end, afresh=False)
            return
        self._end_words()
        self._groups.append(group)
        self._fillers = 0

    def add_words(self, words: list[str], start: int, end: int, *, afresh: bool) -> None:
        if afresh:
            self._end_words()
        self._span = (self._span[0] if self._words else start, end)
        self._words += words
        self._fillers = 0

    def add_filler(self, word: str) -> None:
        self._fillers += 1
        if self._fillers > _MOST_FILLERS:
            self.close()
        elif word == "und" and self._words:
            self._words.append(word)
        elif word not in ("and", "y", "e", "et"):
            self._end_words()

    def close(self) -> None:
        self._end_words()
        if groups := self._groups:
            digits = "".join(group.digits for group in groups)
            self.runs.append(Run(groups, groups[0].start, groups[-1].end, digits))
            self._groups = []

    def _end_words(self) -> None:
        if self._words:
            self._groups += (Group(*self._span, digits, spoken=True) for digits in digit_groups(self._words))
            self._words = []
