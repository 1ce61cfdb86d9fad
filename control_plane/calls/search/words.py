"""Speech as words to search by.

Postgres's own parser follows the database's locale, and in the C locale knows no case or punctuation outside
ASCII. So words are cut and folded here, and Postgres is given finished vectors and queries.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul. A character is a word, so any run of them is a phrase.
_UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc"
    "\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9d\U00020000-\U0003ffff"
)
_VOICING = "\u3099\u309a\uff9e\uff9f"
# The accents of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic.
_OPTIONAL = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670"
# The scripts of India, whose vowel signs are not `\w`, less their full stops.
_INDIC = "\u0900-\u0963\u0966-\u0df3"

_WORD = re.compile(f"[{_UNSPACED}][{_VOICING}]?|(?:[^\\W_{_UNSPACED}]|[{_OPTIONAL}{_INDIC}])+")
_ASCII_WORD = re.compile("[a-z0-9]+")
_DROPPED = re.compile(f"[{_OPTIONAL}'\\\\ ]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_LONGEST_WORD = 60

# What one tsvector can hold.
_LAST_POSITION = 16_383
_MOST_POSITIONS = 255
_MOST_BYTES = 900_000


class Word(NamedTuple):
    folded: str
    start: int
    end: int


def words_in(text: str) -> list[str]:
    """No word holds a quote, a backslash or a space, so none needs escaping."""
    if text.isascii():
        return [word[:_LONGEST_WORD] for word in _ASCII_WORD.findall(text.lower())]
    return [word.folded for word in placed_words(text)]


def placed_words(text: str) -> Iterator[Word]:
    for found in _WORD.finditer(text):
        if folded := _fold(found[0])[:_LONGEST_WORD]:
            yield Word(folded, *found.span())


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    bare = _DROPPED.sub("", unicodedata.normalize("NFKD", word).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def pairs_of(words: Iterable[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


def vector_of(turns: Iterable[str]) -> str:
    """A tsvector in which no phrase spans two turns.

    Where a long call runs out of positions, its turns are given pairs of neighbouring words instead.
    """
    positions: defaultdict[str, list[int]] = defaultdict(list)
    position = 0
    for words in map(words_in, turns):
        is_placed = True
        for word in words:
            position += 1
            places = positions[word]
            if position <= _LAST_POSITION and len(places) < _MOST_POSITIONS:
                places.append(position)
            else:
                is_placed = False
        position += 1
        if not is_placed:
            positions.update((pair, []) for pair in pairs_of(words))
    entries = [
        f"'{word}':{','.join(map(str, places))}" if places else f"'{word}'"
        for word, places in positions.items()
    ]
    kept = " ".join(entries).encode()
    if len(kept) > _MOST_BYTES:
        kept = kept[: kept.rindex(b" '", 0, _MOST_BYTES)]
    return kept.decode()
