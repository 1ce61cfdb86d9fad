"""The operator's own words, and the values of the operator's own fields."""

import re
from collections.abc import Iterator
from functools import lru_cache

from reducer.redaction.personal.masks import Found
from reducer.redaction.personal.passage import Context, Passage
from reducer.redaction.personal.words import EVERYDAY, UNSPACED

_LONGEST_VALUE = 4
_SHORTEST_VALUE = 4


def words_in(text: str) -> tuple[str, ...]:
    return tuple(word.text for word in Passage(text, Context(), lambda key: None).words)


class Terms:
    """Whole words in any case, with or without accents or a plural ending."""

    def __init__(self, terms: tuple[str, ...]) -> None:
        self._unspaced = [term for term in terms if UNSPACED.search(term)]
        self._phrases = {words for term in terms if (words := words_in(term))}
        self._lengths: dict[str, set[int]] = {}
        for phrase in self._phrases:
            self._lengths.setdefault(phrase[0], set()).add(len(phrase))

    def find(self, passage: Passage) -> Iterator[Found]:
        words = passage.words
        for index, word in enumerate(words):
            for length in {size for form in _forms(word.text) for size in self._lengths.get(form, ())}:
                *others, last = (each.text for each in words[index : index + length])
                if any((*others, form) in self._phrases for form in _forms(last)):
                    yield Found(word.start, words[index + len(others)].end, "custom")
        for term in self._unspaced:
            yield from (
                Found(*found.span(), "custom") for found in re.finditer(re.escape(term), passage.text)
            )


@lru_cache(maxsize=64)
def terms_of(terms: tuple[str, ...]) -> Terms:
    return Terms(terms)


def _forms(word: str) -> tuple[str, ...]:
    return (word, word[:-1], word.removesuffix("es")) if word.endswith("s") else (word,)


def keys_of(value: str) -> tuple[str, ...]:
    words = words_in(value)
    is_telling = len("".join(words)) >= _SHORTEST_VALUE and not EVERYDAY.issuperset(words)
    return (f"={' '.join(words)}",) if is_telling and len(words) <= _LONGEST_VALUE else ()


def find_repeats(passage: Passage, urgent: Terms) -> Iterator[Found]:
    """Of what one of the operator's fields has held, unless that would hide an urgent phrase."""
    words = passage.words
    spared = {at for each in urgent.find(passage) for at in range(each.start, each.end)}
    for index, word in enumerate(words):
        for last in range(index, min(len(words), index + _LONGEST_VALUE)):
            if words[last].start in spared:
                break
            if passage.known(f"={' '.join(each.text for each in words[index : last + 1])}"):
                yield Found(word.start, words[last].end, "custom")
