"""What a person typed into a search box. Any text is a query."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self
from uuid import UUID

from adapters.plain_text import one_line
from control_plane.calls.search.words import pairs_of, words_in

MOST_TERMS = 12

_MOST_CHARACTERS = 500
_SHORTEST_PREFIX = 4
_QUOTES = '"“”„«»「」'
_TERM = re.compile(f"[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]?|([^\\s{_QUOTES}]+)")
_PHONE_NUMBER = re.compile(r"[0-9+(). -]+")
_FEWEST_DIGITS = 4
_START_OF_AN_ID = re.compile("[0-9a-f]{8,32}")


class Term(NamedTuple):
    """Words that must be said in a row. The last may be only the start of one."""

    words: tuple[str, ...]
    is_prefix: bool

    def tsquery(self) -> str:
        ending = ":*" if self.is_prefix else ""
        in_a_row = " <-> ".join(f"'{word}'" for word in self.words) + ending
        in_pairs = " & ".join(f"'{pair}'" for pair in pairs_of(self.words))
        return f"({in_a_row} | {in_pairs}{ending})" if in_pairs else in_a_row

    def places_in(self, said: Sequence[str]) -> Iterator[range]:
        *leading, last = self.words
        for at, word in enumerate(said[len(leading) :]):
            is_last = word.startswith(last) if self.is_prefix else word == last
            if is_last and said[at : at + len(leading)] == leading:
                yield range(at, at + len(self.words))


@dataclass(frozen=True)
class Search:
    """A call matches if it has every term, or if the whole text names it."""

    text: str
    terms: tuple[Term, ...]

    @classmethod
    def of(cls, typed: str | None) -> Self | None:
        text = one_line((typed or "")[:_MOST_CHARACTERS])
        terms = dict.fromkeys(
            Term(tuple(words), is_prefix=bool(bare) and len(words[-1]) >= _SHORTEST_PREFIX)
            for quoted, bare in _TERM.findall(text)
            if (words := words_in(quoted or bare))
        )
        return cls(text, tuple(terms)[:MOST_TERMS]) if text else None

    def tsquery(self) -> str:
        return " & ".join(term.tsquery() for term in self.terms)

    def digits(self) -> str | None:
        """Part of a phone number, less the zeros that it starts with when it is dialled at home."""
        digits = re.sub("[^0-9]", "", self.text)
        if not _PHONE_NUMBER.fullmatch(self.text) or len(digits) < _FEWEST_DIGITS:
            return None
        return digits.lstrip("0") if len(digits.lstrip("0")) > _FEWEST_DIGITS else digits

    def id_range(self) -> tuple[UUID, UUID] | None:
        """Our ids that start with the text."""
        start = self.text.lower().replace("-", "")
        if not _START_OF_AN_ID.fullmatch(start):
            return None
        return UUID(start.ljust(32, "0")), UUID(start.ljust(32, "f"))

    @property
    def may_start_an_id(self) -> bool:
        """A plain word does not, or "call" would find every call of a platform whose ids start with it."""
        return len(self.text) >= 8 and not self.text.isalpha()
