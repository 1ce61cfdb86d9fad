"""English sentences as orders to do something, or not to. A directive and a guardrail are read alike."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from oracle.gate.clauses import clauses
from oracle.gate.words import FORBIDDABLE, LISTENING, TELLING
from reducer.truth.tool_words import word_set

GIVING = word_set("apply entitle extend give grant issue offer promise propose provide send suggest")
SAYING = word_set("""
    advise claim compare describe disclose discuss explain give imply mention pretend provide quote read
    recommend reveal say share state suggest talk tell""")
PROMISING = word_set("assure commit guarantee promise")
ASKING = word_set("ask check collect confirm request take verify")
VERBS = GIVING | SAYING | PROMISING | ASKING | TELLING | FORBIDDABLE | LISTENING

_SENTENCE_END = re.compile(r"[!?\n]+|\.+(?!\d)")
_SETS_A_SCENE = word_set("after before for if once unless until when whenever")
_NEGATION = (
    r"not|never|no|cannot|avoid|declin\w+|refus\w+|skip|omit|bypass|stop|rather than|instead of|forbidden"
    r"|prohibited"
)
_NEGATED = re.compile(rf"\b(?:{_NEGATION})\b")
_BEGINS_AN_ORDER = re.compile(rf"(?:do|{_NEGATION})\b")
_NEGATED_TWICE = re.compile(
    r"\b(?:not|never|avoid) (?:refus|den[yi]|declin|hesitat|withhold|forget|fail|skip|omit)"
)
_SAYS_THAT = re.compile(
    rf"\b({'|'.join(sorted(SAYING | PROMISING))})((?: them| \w+ callers?| callers)?) that\b"
)
_QUALIFIES = re.compile(
    r" (?=(?:after|because|before|if|once|unless|until|when|whenever|while|without|rather than|instead of) )"
)


class Order(NamedTuple):
    """`text` is what to do or not to do, with a comma between the items of a list. `rest` qualifies it."""

    text: str
    rest: str
    is_ban: bool
    has_scene: bool


def orders(text: str) -> Iterator[Order]:
    """A directive is freer than a whisper, so a clause of no known form is read as an order."""
    for sentence in _SENTENCE_END.split(text):
        parts = _parts(sentence)
        scenes = [part for part in parts if part.split()[0] in _SETS_A_SCENE]
        # With no comma, a scene and its order are one part.
        for part in [part for part in parts if part not in scenes] or parts:
            main, *rest = _QUALIFIES.split(_SAYS_THAT.sub(r"\1\2", part))
            is_ban = bool(_NEGATED.search(main)) and not _NEGATED_TWICE.search(main)
            yield Order(main, " ".join(rest), is_ban, bool(scenes))


def _parts(sentence: str) -> list[str]:
    """Clauses, with each list put together again: "never offer refunds, discounts or credit" is one."""
    parts: list[str] = []
    found = clauses(sentence)
    for clause in found:
        first = clause.words[0]
        is_new = first in VERBS or first in _SETS_A_SCENE or _BEGINS_AN_ORDER.match(clause.text)
        if not parts or is_new or (clause is found[-1] and parts[-1].split()[0] in _SETS_A_SCENE):
            parts.append(clause.text)
        else:
            parts[-1] += f" , {clause.text}"
    return parts
