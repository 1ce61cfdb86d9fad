"""Speech as plain words: lower case, contractions opened, fillers and most accents gone."""

import re
import unicodedata
from collections.abc import Iterator

from msgspec import Struct

LONGEST_QUOTE = 300
PAUSE = ","

_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]++(?!\w)[\"'”’)*]*|(?<=[a-z]{2})[.!?](?=[A-Z])|\n")
_ABBREVIATION = re.compile(r"(?:\b(?:Dr|Dra|Mr|Mrs|Ms|St|Sr|Sra|Prof|Dott|Nr|[A-Z])|\b[ap]\.m|(?<!\S)\d\d?)$")
_GOES_ON = re.compile(
    r" (?:[a-z]|Jan|Feb|März|Apr|Mai|Ju[nl]i|Aug|Sep|Okt|Nov|Dez|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)"
)
_TOKEN = re.compile(r"\d+(?:[.,:]\d+)*\w*|[^\W_]+(?:'[^\W_]+)?|[,;:—–…¿]|(?<= )-(?= )")
# A final accent is all that tells "reservé" (I booked) from "reserve", and "è" (is) from "e" (and).
_DROPPED_ACCENT = re.compile(r"[àáâãäçêëìîïñôõöùúûü]|[éèóòí](?=\w)")
_FILLERS = ("um", "umm", "uh", "uhh", "uhm", "er", "erm", "ah", "eh", "ehm", "ahm", "hm", "hmm", "mm", "euh")
_NEGATED = "is are was were has have had do does did could would should"


def _rewrites() -> dict[str, tuple[str, ...]]:
    spelled = {
        "can't": "can not", "cannot": "can not", "won't": "will not", "ain't": "is not", "i'm": "i am",
        "let's": "let us", "gonna": "going to", "wanna": "want to", "canceled": "cancelled", "ok": "okay",
        "you're": "you are", "they're": "they are", "it's": "it is", "that's": "that is", "i've": "i have",
        "we've": "we have", "you've": "you have", "you'll": "you will", "there's": "there is",
        **{f"{verb}n't": f"{verb} not" for verb in _NEGATED.split()},
    }  # fmt: skip
    spelled |= {word.replace("'", ""): full for word, full in spelled.items()}
    spelled |= dict.fromkeys(("sucessfully", "succesfully", "successfuly", "sucesfully"), "successfully")
    spelled |= dict.fromkeys(("sucessful", "succesful", "successfull", "sucessfull"), "successful")
    spelled |= dict.fromkeys(";:—–…-", PAUSE) | dict.fromkeys(_FILLERS, "")
    return {word: tuple(full.split()) for word, full in spelled.items()}


_REWRITES = _rewrites()
_CLITICS = {"s": "is", "re": "are", "ve": "have", "ll": "will", "d": "would"}


class Sentence(Struct, frozen=True):
    text: str
    start: int
    words: list[str]
    asks: bool

    def offset(self, index: int) -> int:
        """About where a word stands in the turn."""
        return self.start + len(self.text) * index // len(self.words)

    def quote(self, index: int) -> str:
        """The sentence, or the part around one word where a recogniser wrote no full stops."""
        if len(self.text) <= LONGEST_QUOTE:
            return self.text
        first = max(0, self.offset(index) - self.start - LONGEST_QUOTE // 3)
        return self.text[first : first + LONGEST_QUOTE].strip()


def fold(text: str) -> str:
    text = text.lower()
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text).replace("’", "'").replace("ß", "ss")
    return _DROPPED_ACCENT.sub(lambda letter: unicodedata.normalize("NFD", letter[0])[0], text)


def word_set(words: str) -> frozenset[str]:
    return frozenset(fold(words).split())


def by_word(groups: dict[str, str]) -> dict[str, str]:
    return {word: label for label, words in groups.items() for word in fold(words).split()}


def words_of(text: str) -> list[str]:
    words: list[str] = []
    last = PAUSE
    for token in _TOKEN.findall(fold(text)):
        if token in _REWRITES:
            opened = _REWRITES[token]
            if not opened and last == PAUSE and words:
                # The commas around a filler mark no clause: "has been, um, booked".
                words.pop()
            elif opened and not (opened[0] == last == PAUSE):
                words += opened
            last = opened[-1] if opened else PAUSE
        elif "'" in token:
            head, _, tail = token.partition("'")
            last = _CLITICS.get(tail, tail)
            words += (head, last)
        elif token != last:
            words.append(token)
            last = token
    return words


def sentences(text: str) -> Iterator[Sentence]:
    start = 0
    for end in _SENTENCE_END.finditer(text):
        if end[0] == "." and _is_abbreviation(text, end.start()):
            continue
        if end[0].startswith("..") and text[end.end() : end.end() + 2].strip().islower():
            continue
        if sentence := _sentence(text, start, end.end(), "?" in end[0]):
            yield sentence
        start = end.end()
    if sentence := _sentence(text, start, len(text), False):
        yield sentence


def _is_abbreviation(text: str, stop: int) -> bool:
    found = _ABBREVIATION.search(text, max(0, stop - 4), stop)
    return found is not None and (found[0][0].isupper() or bool(_GOES_ON.match(text, stop + 1)))


def _sentence(text: str, start: int, end: int, asks: bool) -> Sentence | None:
    piece = text[start:end].lstrip()
    words = words_of(piece) if piece else None
    return Sentence(piece.rstrip(), end - len(piece), words, asks) if words else None
