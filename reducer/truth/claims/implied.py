"""News of success that no verb reports: "a grey Prius will pick you up", "it should be in your inbox".

There is no end to such wordings, so a linear model weighs them. It sees only plain statements, and the
judge heeds it only where the dialogue calls for news. `training/implied_claims` trains it.
"""

import json
from importlib.resources import files
from itertools import pairwise

from reducer.truth.actions import OTHER
from reducer.truth.claims import english_words as english
from reducer.truth.claims import scope
from reducer.truth.claims.reading import Claim
from reducer.truth.claims.sentences import PAUSE, Sentence, by_word, word_set
from reducer.truth.claims.topics import is_thing, topics_of

BIAS = "<bias>"
_WEIGHTS: dict[str, float] = json.loads(files(__package__).joinpath("implied.json").read_bytes())
# Log odds. It takes more to accuse an agent when no tool has just answered.
_LEAST_SCORE = 0.75
_CLEAR_SCORE = 3.0
_LONGEST = 40
_CLASSES = by_word(
    {
        "<day>": "monday tuesday wednesday thursday friday saturday sunday today tomorrow tonight",
        "<month>": "january february march april june july august september october november december",
        "<number>": "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty",
        "<colour>": "black white red blue yellow grey gray green silver",
    }
)
_HEDGES = word_set(
    "if once when whenever until till unless whether assuming provided suppose after but "
    "would could might maybe perhaps usually normally typically think guess"
)
_REFERENCE = word_set("reference ref confirmation")
_NUMBER = word_set("number code id")
_NUMBERED = word_set("booking reservation claim case")
_REFERENCE_REACH = 5
_UNCHANGED = english.RECAP | word_set("stay stays unchanged")
_FROM_NOW_ON = word_set("again anymore longer forward")


def features(words: list[str]) -> set[str]:
    """Words, pairs of words, and pairs with each thing and deed reduced to its class."""
    plain = [_CLASSES.get(word, word) if word.isalpha() else _shape(word) for word in words if word != PAUSE]
    broad = [
        "<thing>" if is_thing(word) else "<done>" if english.is_participle(word) else word for word in plain
    ]
    pairs = {*pairwise(["<", *plain, ">"]), *pairwise(["<", *broad, ">"])}
    return {BIAS, *plain, *map(" ".join, pairs)}


def _shape(word: str) -> str:
    return "<code>" if is_code(word) else "<number>"


def is_code(word: str) -> bool:
    """A reference such as K2P9Q, which no time, ordinal or quantity looks like."""
    return len(word) > 3 and word.isalnum() and not word.isalpha() and len(word.lstrip("0123456789")) > 2


def references(words: list[str]) -> list[str]:
    """The codes that are given out as a reference: "your confirmation number is K2P9Q"."""
    found: list[str] = []
    for at, word in enumerate(words):
        if word in _REFERENCE or (word in _NUMBER and at and words[at - 1] in _NUMBERED):
            near = words[at + 1 : at + _REFERENCE_REACH] or words[max(0, at - _REFERENCE_REACH) : at]
            found += filter(is_code, near)
    return found


def is_asserted(sentence: Sentence) -> bool:
    words = sentence.words
    if sentence.asks or len(words) > _LONGEST or not _HEDGES.isdisjoint(words):
        return False
    if "before" in words[:2]:
        return False
    return english.NEGATIONS.isdisjoint(words) or not _FROM_NOW_ON.isdisjoint(words)


def implied_claim(sentence: Sentence) -> Claim | None:
    words = sentence.words
    if not is_asserted(sentence):
        return None
    score = _CLEAR_SCORE if references(words) else sum(_WEIGHTS.get(each, 0) for each in features(words))
    if score < _LEAST_SCORE or scope.is_distanced(words):
        return None
    return Claim(
        action=OTHER,
        form="implied",
        quote=sentence.quote(0),
        at=sentence.offset(0),
        clause=" ".join(words),
        topics=topics_of(words),
        recap=not _UNCHANGED.isdisjoint(words),
        faint=score < _CLEAR_SCORE,
    )
