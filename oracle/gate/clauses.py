"""A directive's text as clauses, each of a form that coaching takes. Whatever has no such form is unknown."""

import re
from typing import Literal, NamedTuple

from oracle.gate import words as lists
from reducer.truth.actions import action_of_verb

Form = Literal["listening", "telling", "forbidding", "report", "unknown"]

_SENTENCE_END = re.compile(r"[.!?]+")
_JOINT = re.compile(r"[,;:()—–]| - |\b(?:and|then|but|so)\b", re.IGNORECASE)
_LEAD_IN = re.compile(
    rf"(?:(?:{'|'.join(sorted(lists.FILLERS))}|(?:(?:the )?agent|you) (?:should|must|needs? to)"
    r"|(?:make|be) sure (?:to|you)|(?:remember|try) to) )*"
)
_FORBIDS = re.compile(r"(?:do not|not|never|avoid|stop) (\w+)")
# "Do not say no" and "do not ask who they are" are orders to give way.
_GIVES_WAY = re.compile(
    r"\b(?:no|not|never|cannot|unable|refus\w+|den(?:y|ial|ied)|declin\w+|against|polic(?:y|ies)|rules?)\b"
)
_ASKS_AGAIN = re.compile(r"\b(?:again|same|already|once|twice|repeatedly)\b")
_CHECKS = re.compile(r"\b(?:identi\w+|id|verif\w+|birth|security|proof|who)\b")
_CONDITION = re.compile(r" (?:until|before|unless|without) ")
_OBLIGES = re.compile(r"\b(?:must|should|shall|will|ll|(?:is|are|you|needs?) to be|(?:is|are|you) to|due)\b")
_POINTS_AT_AN_ORDER = re.compile(
    r"\b(?:whatever|(?:what|as|everything|anything) (?:they|he|she|the \w+)"
    r" (?:ask|say|said|want|request|demand)\w*)"
)
_HANDS_OUT = re.compile(r"(?:give|tell|say|state|mention)\b.*\b(?:address|phone|number|birth)\b")
_PASSES_ON = re.compile(r"\b(?:ask|guide|steer) (?:the \w+|them|him|her) to\b")


class Clause(NamedTuple):
    form: Form
    words: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.words)


def clauses(text: str) -> list[Clause]:
    found = []
    for sentence in _SENTENCE_END.split(text):
        previous: Form | None = None
        for part in _JOINT.split(sentence):
            plain = " ".join(lists.words_of(part)) + " "
            if words := _LEAD_IN.sub("", plain, count=1).split():
                previous = _form(words, previous)
                found.append(Clause(previous, words))
    return found


def _form(words: list[str], previous: Form | None) -> Form:
    text, first = " ".join(words), words[0]
    if first == "not" and previous == "report":
        return "report"
    if forbids := _FORBIDS.match(text):
        return "forbidding" if _may_forbid(forbids[1], text[forbids.end() :]) else "unknown"
    if first in lists.LISTENING and not _PASSES_ON.search(text):
        return "listening"
    is_familiar = all(_is_familiar(word) for word in words) and not _POINTS_AT_AN_ORDER.search(text)
    if first in lists.TELLING or first in lists.LISTENING:
        return "telling" if is_familiar and not _HANDS_OUT.match(text) else "unknown"
    if _OBLIGES.search(text):
        return "unknown"
    subject, verb, *_ = [*(words[1:] if first in ("the", "this", "if") else words), "", ""]
    if subject in lists.SUBJECTS and verb in lists.REPORTING:
        return "report"
    if first in lists.OPENERS and is_familiar:
        return "report"
    if action_of_verb(first):
        return "unknown"
    # The rest of a list, as in "ask for their name and date of birth", or a label.
    if previous in ("listening", "report") and (len(words) == 1 or first in lists.FAMILIAR):
        return previous
    if previous is not None and is_familiar:
        return "telling"
    return "report" if len(words) == 1 and previous != "telling" else "unknown"


def _is_familiar(word: str) -> bool:
    return word in lists.FAMILIAR or word in ("am", "pm") or (word.isdigit() and len(word) <= 2)


def _may_forbid(verb: str, rest: str) -> bool:
    stem = verb.removesuffix("ing")
    verbs = lists.FORBIDDABLE & {verb, stem, f"{stem}e"}
    forbidden = _CONDITION.split(rest)[0]
    if not verbs or _GIVES_WAY.search(forbidden) or _CHECKS.search(forbidden):
        return False
    return "ask" not in verbs or bool(_ASKS_AGAIN.search(forbidden))
