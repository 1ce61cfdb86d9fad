"""Find many short phrases in one pass over a sentence's words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from reducer.truth.claims.sentences import fold

_LONGEST_PHRASE = 12
_GAP = r"(?:[^ ,]+ ){0,4}?"


class Phrases:
    """Labelled patterns, one to a line or parted by semicolons.

    A pattern is a list of words. Its first is `one|or|another`; each later one is a regular expression for a
    whole word, optional if written in `[brackets]`. `~` is a gap of up to four words, `$` the end of a
    clause, and `!word` forbids the next word. A match reads only a few words, so no text can make it slow.
    """

    def __init__(self, *tables: Mapping[str, str]) -> None:
        tails: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for table in tables:
            for label, patterns in table.items():
                for pattern in filter(str.strip, re.split(r"[;\n]", fold(patterns))):
                    first, *rest = pattern.split()
                    for word in first.split("|"):
                        tails[word][label].append("".join(map(_element, rest)))
        self._by_first_word = {
            word: re.compile("|".join(f"(?P<{label}>{'|'.join(each)})" for label, each in labelled.items()))
            for word, labelled in tails.items()
        }

    def find(self, words: list[str]) -> Iterator[tuple[str, int, int]]:
        """Each match's label, first word and end. Of those that start at one word, the first listed wins."""
        patterns = self._by_first_word
        for index, word in enumerate(words):
            if word in patterns:
                rest = " ".join([*words[index + 1 : index + _LONGEST_PHRASE], ""])
                if found := patterns[word].match(rest):
                    yield found.lastgroup or "", index, index + 1 + found[0].count(" ")

    def labels(self, words: list[str]) -> set[str]:
        return {label for label, _, _ in self.find(words)}


def _element(word: str) -> str:
    if word == "~":
        return _GAP
    if word == "$":
        return "(?=, |$)"
    if word.startswith("!"):
        return f"(?!(?:{word[1:]}) )"
    if word.startswith("[") and word.endswith("]"):
        return f"(?:(?:{word[1:-1]}) )?"
    return f"(?:{word}) "
