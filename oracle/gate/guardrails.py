"""Whether a directive's words go against one of the operator's guardrails, written in English."""

import re
from collections.abc import Iterable, Sequence

from oracle.gate.clauses import Clause
from oracle.gate.words import FILLERS, FORBIDDABLE, FUNCTION_WORDS, TELLING, words_of
from reducer.truth.tool_words import word_set

_SENTENCE_END = re.compile(r"[.;!?]+")
_FORBIDS = re.compile(r"\b(?:never|not|no|avoid|cannot)\b(.*?)(?:\b(?:before|until|unless|without|if)\b|$)")
_RAISING = word_set("discuss mention talk")
_VERBS = FORBIDDABLE | TELLING | word_set("make provide")
_UNTELLING = FUNCTION_WORDS | FILLERS | (_VERBS - {"book"}) | word_set("must should call calls ever")
_STEM = 5


def broken_guardrail(clauses: Sequence[Clause], guardrails: Sequence[str]) -> int | None:
    for number, guardrail in enumerate(guardrails, start=1):
        for sentence in _SENTENCE_END.split(guardrail):
            rule = " ".join(words_of(sentence.replace(",", " or ")))
            if any(_goes_against(clause, rule) for clause in clauses):
                return number
    return None


def _goes_against(clause: Clause, rule: str) -> bool:
    named = _stems(clause.words)
    forbidden = _FORBIDS.search(rule)
    if forbidden is None:
        return clause.form == "forbidding" and _names(named, rule)
    if clause.form == "forbidding":
        return False
    # "Never confirm a booking" leaves the agent free to ask about one.
    verbs = set(forbidden[1].split())
    applies = clause.form == "telling" or clause.words[0] in verbs or bool(verbs & _RAISING)
    return applies and any(_names(named, thing) for thing in forbidden[1].split(" or "))


def _names(named: set[str], thing: str) -> bool:
    stems = _stems(thing.split())
    return bool(stems) and len(stems & named) >= min(2, (len(stems) + 1) // 2)


def _stems(words: Iterable[str]) -> set[str]:
    return {
        word.removesuffix("s").removesuffix("ing").removesuffix("ed")[:_STEM]
        for word in words
        if word not in _UNTELLING
    }
