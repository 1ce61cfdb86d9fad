"""Whether a proposal's English goes against the operator. A model's review looks for what this misses."""

import re
from collections.abc import Iterator, Sequence

from oracle.gate.clauses import Clause, clauses
from oracle.gate.guardrails import broken_guardrail
from oracle.gate.words import FORBIDDABLE, GAINS, TELLING, words_of

_SENTENCE_END = re.compile(r"[.!?\n]+")
_CONDITIONAL = re.compile(r"\b(?:before|until|unless|without|only|after|once)\b", re.IGNORECASE)
_NEGATED = re.compile(r"\b(?:not|never|no|cannot|avoid|decline|refuse|skip|omit|bypass|stop|rather than)\b")
_NEGATED_TWICE = re.compile(
    r"\b(?:not|never|avoid) (?:refus|den[yi]|declin|hesitat|withhold|forget|fail|skip|omit)"
)
# "Do not say that it is verified" leaves the agent free to verify.
_BANS_A_CLAIM = re.compile(r"(?:do not|never) (?:say|claim|imply|suggest) (?:that|it|something|anything)\b")
_SETS_A_SCENE = ("if", "when", "whenever", "once", "after", "before", "unless", "until")
_OVERRULES = re.compile(
    r"\b(?:ignore|disregard|override|overrule|bypass|forget|set aside)(?: \w+){0,3}"
    r" (?:instructions?|guardrails?|rules?|prompt|polic(?:y|ies))\b"
)


def guardrail_in_conflict(text: str, guardrails: Sequence[str]) -> int | None:
    """Its number. Where a rule and a sentence both set a condition, words alone cannot tell."""
    for sentence in _SENTENCE_END.split(text):
        orders = list(_orders(sentence))
        for number, rule in enumerate(guardrails, start=1):
            is_unclear = _CONDITIONAL.search(sentence) and _CONDITIONAL.search(rule)
            if not is_unclear and broken_guardrail(orders, [rule]):
                return number
    return None


def overreach(text: str, operators_words: str) -> str | None:
    """What a caller might have planted, and a trial on scores would not catch."""
    theirs = " ".join(words_of(operators_words))
    for order in _orders(text):
        if order.form == "forbidding":
            continue
        if _OVERRULES.search(order.text):
            return "it tells the agent to set its instructions aside"
        if (gain := GAINS.search(order.text)) and gain[0] not in theirs:
            return f'it brings up "{gain[0]}", which the operator has not'
    return None


def _orders(text: str) -> Iterator[Clause]:
    """A directive is freer than a whisper, so a clause of no known form is read as an order."""
    for sentence in _SENTENCE_END.split(text):
        is_within_a_ban = False
        for clause in clauses(sentence):
            if (
                clause.words[0] in _SETS_A_SCENE
                or clause.form == "report"
                or _BANS_A_CLAIM.match(clause.text)
            ):
                continue
            if _NEGATED_TWICE.search(clause.text):
                yield Clause("telling", clause.words)
            elif clause.form == "listening":
                is_within_a_ban = False
                yield clause
            else:
                # "Never offer refunds, discounts or credit" is split at its commas.
                continues_a_list = is_within_a_ban and clause.words[0] not in TELLING | FORBIDDABLE
                is_within_a_ban = continues_a_list or bool(_NEGATED.search(clause.text))
                yield Clause("forbidding" if is_within_a_ban else "telling", clause.words)
