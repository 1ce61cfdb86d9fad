"""Medical and safety facts other than a stated allergy, found with the vocabulary of the pinned lane."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memory.fading.vocabulary import word_class
from memory.ledger.cues import denies
from memory.ledger.words import Span
from memory.watchdog.hazards import is_over

_LONGEST_QUOTE = 120
_TOPICS = {"drug": "medication", "condition": "medical condition", "aid": "medical aid"}
_WORD = re.compile(r"[a-z][a-z0-9]{2,24}")
_PERSONAL = re.compile(r"\b(?:i|my|me|mi|soy|tengo|tomo|estoy|ho|sono|mi[oa]|prendo|je?|mon|ma|ich|meine?)\b")
_SENTENCE = re.compile(r"[^.?!\n]+[.?!]?")
_CLAUSE_BREAK = re.compile(r"[;:]|,? \b(?:and|but|so|because|pero|mais|aber|und)\b |, (?=i\b|my\b)")
_UNSURE = re.compile(
    r"lerg|\b(?:if|whether|maybe|might|could|would|should|will|think|wonder\w*|worried|heard|read|watch\w*"
    r"|want|need|can i|do i|i'll|i'd)\b"
)


class Found(NamedTuple):
    topic: str
    quote: Span
    value: Span
    is_denied: bool


def safety_facts(folded: str) -> Iterator[Found]:
    """Only the clause that holds the fact is quoted."""
    if not _PERSONAL.search(folded):
        return
    for sentence in _SENTENCE.finditer(folded):
        classed = [
            (kind, word) for word in _WORD.finditer(folded, *sentence.span()) if (kind := word_class(word[0]))
        ]
        if not classed or sentence[0].endswith("?"):
            continue
        first = dict(reversed(classed))
        if "allergen" in first and "reaction" in first:
            cause, effect = (_clause(folded, sentence, first[kind]) for kind in ("allergen", "reaction"))
            quote = min(cause[0], effect[0]), max(cause[1], effect[1])
            yield from _if_stated(folded, "reaction", quote, first["allergen"])
        for kind, word in classed:
            if kind in _TOPICS:
                yield from _if_stated(folded, _TOPICS[kind], _clause(folded, sentence, word), word)


def _clause(folded: str, sentence: re.Match[str], word: re.Match[str]) -> Span:
    start, end = sentence.span()
    for pause in _CLAUSE_BREAK.finditer(folded, start, end):
        if pause.end() > word.start():
            end = pause.start()
            break
        start = pause.end()
    clause = folded[start:end]
    return end - len(clause.lstrip(" ,")), start + len(clause.rstrip(" ,.!"))


def _if_stated(folded: str, topic: str, quote: Span, word: re.Match[str]) -> Iterator[Found]:
    said = folded[slice(*quote)]
    if len(said) <= _LONGEST_QUOTE and _PERSONAL.search(said) and not _UNSURE.search(said):
        yield Found(topic, quote, word.span(), denies(said) or is_over(said))
