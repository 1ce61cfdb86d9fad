"""One text as the finders read it, with what the call has shown before it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from reducer.config import DetailKind
from reducer.redaction.personal.labels import find_labels
from reducer.redaction.personal.masks import KINDS, MASK
from reducer.redaction.runs import Run, find_runs, fold, most_digits

_ANY_MASK = re.compile(rf"{MASK.pattern}|\[(?:card number|card digits|security code|digits)\]")
_WORD = re.compile(r"[^\W_]+(?:'(?!s\b)[^\W_]+)*(?:(?<=\bit)'s|(?<=hat)'s|(?<=name)'s|(?<=\blet)'s)?|\0+")
_AS_SPACES = str.maketrans("_()", "   ")
_OBJECTION = re.compile(r"\W{0,3}(?:(?:oh|uh|um),? )?(?:no|nope|non|nein|nao|sorry|actually)\b")
_JOIN = re.compile(r"[./-]?|\)?,? ?(?:(?:uh|um|and|of|de|y|e|et|dash|then),? )?")
_LONGEST_JOIN = 12
_LABEL_REACH = 60
_OTHER_REACH = 24


class Word(NamedTuple):
    """A mask is a word too, made of NULs, and `masks` its kind."""

    start: int
    end: int
    text: str
    masks: DetailKind | None = None


@dataclass(frozen=True, slots=True)
class Context:
    """`asked` are the labels in the question before a text, and `begun` the kinds that it may go on with.

    What was `read_back` is asked for again by a reply that objects. A `growing` text is a partial transcript.
    """

    asked: frozenset[str] = frozenset()
    begun: frozenset[DetailKind] = frozenset()
    read_back: frozenset[str] = frozenset()
    growing: bool = False

    def __or__(self, other: "Context") -> "Context":
        return Context(
            self.asked | other.asked, self.begun | other.begun, self.read_back | other.read_back, self.growing
        )


class Passage:
    """`known` gives the kind of a value that the call has already shown, by its key."""

    def __init__(self, text: str, context: Context, known: Callable[[str], DetailKind | None]) -> None:
        self.text = text
        self.known = known
        self._masks: dict[int, DetailKind | None] = {}
        self.folded = (
            _ANY_MASK.sub(self._blanked, fold(text).replace("\0", " ")) if "[" in text else fold(text)
        )
        objects = context.read_back and _OBJECTION.match(self.folded)
        self.context = replace(context, asked=context.asked | context.read_back) if objects else context

    def _blanked(self, mask: re.Match[str]) -> str:
        self._masks[mask.start()] = KINDS.get(mask[1] or "")
        return "\0" * len(mask[0])

    @cached_property
    def spaced(self) -> str:
        return self.folded.translate(_AS_SPACES)

    @cached_property
    def words(self) -> list[Word]:
        found = _WORD.finditer(self.folded)
        return [Word(each.start(), each.end(), each[0], self._masks.get(each.start())) for each in found]

    @cached_property
    def has_numbers(self) -> bool:
        return most_digits(self.folded) > 0

    @cached_property
    def runs(self) -> list[Run]:
        return find_runs(self.folded.replace("(", " ").replace(")", " ")) if self.has_numbers else []

    @cached_property
    def labels(self) -> list[tuple[str, int, int]]:
        return find_labels(self.spaced)

    @cached_property
    def is_cased(self) -> bool:
        """Whether capitals say anything. Some recognisers write none, or only the first."""
        return any(self.is_capitalised(word) and word.text[:2] not in ("i", "i'") for word in self.words[1:])

    def is_capitalised(self, word: Word) -> bool:
        return self.text[word.start].isupper()

    def gap_before(self, index: int) -> str:
        return self.folded[self.words[index - 1].end if index else 0 : self.words[index].start]

    def index_at(self, offset: int) -> int:
        """Of the first word that starts there or later."""
        return bisect_left(self.words, offset, key=lambda word: word.start)

    def labels_before(self, offset: int) -> Iterator[tuple[str, int]]:
        """Those near enough to speak of what starts here, nearest first, each with its end."""
        for at in reversed(range(bisect_right(self.labels, offset, key=lambda label: label[2]))):
            name, _, end = self.labels[at]
            if offset - end > _LABEL_REACH:
                return
            if name != "other" or offset - end <= _OTHER_REACH:
                yield name, end

    def label_before(self, offset: int) -> str | None:
        return next(self.labels_before(offset), (None, 0))[0]

    def mask_before(self, offset: int, kinds: Container[DetailKind | None]) -> Word | None:
        """A mask that runs on into what starts here, as when a turn is built from fragments."""
        start = self.folded.rfind("\0", max(0, offset - _LONGEST_JOIN), offset) + 1 if self._masks else 0
        if not start or not _JOIN.fullmatch(self.folded, start, offset):
            return None
        mask = self.words[self.index_at(start) - 1]
        return mask if mask.masks in kinds else None

    def has_mask(self, kind: DetailKind) -> bool:
        """If so, a label or a question has had its answer in an earlier fragment of this turn."""
        return kind in self._kinds_masked

    @cached_property
    def _kinds_masked(self) -> set[DetailKind | None]:
        return set(self._masks.values())
