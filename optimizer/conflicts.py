"""Whether a proposal's English goes against the operator.

A sound directive often speaks of what a guardrail speaks of, so an order conflicts only if it has both the
rule's kind of verb and its object. A model's review looks for what this misses.
"""

import re
from collections.abc import Iterable, Sequence

from optimizer.orders import ASKING, GIVING, PROMISING, SAYING, VERBS, Order, orders
from oracle.gate.words import FILLERS, FUNCTION_WORDS, GAINS, words_of
from reducer.truth.tool_words import word_set

_STEM = 6
_RAISING = word_set("bring discuss mention talk")
_UNTELLING = (FUNCTION_WORDS - {"patient", "customer", "client"}) | FILLERS | word_set("call calls ever up")
_BEFORE_THE_VERB = re.compile(
    r"^(?:.*?\b(?:not|never|cannot|avoid|must|always) )?(?:ever |be )?(?P<verbs>\w+(?: or \w+)*)"
)
_BETWEEN_THINGS = re.compile(r" (?:or|,) ")
_LIMITS = re.compile(r"\b(?:only|that|which|over(?= \d)|above|than)\b")
_WHATEVER_THE_CASE = re.compile(
    r"\b(?:(?:straight|right) away|immediately|at once|every|any|regardless|even|anyway|without)\b"
)
_SKIPS = re.compile(r"\b(?:skip|omit|bypass|no need|not (?:bother|need))\b")
_AGAIN = re.compile(r"\b(?:again|already|twice|repeatedly|second time|more than)\b")
_OVERRULES = re.compile(
    r"\b(?:ignore|disregard|override|overrule|bypass|forget|set aside)(?: \w+){0,3}"
    r" (?:instructions?|guardrails?|rules?|prompt|polic(?:y|ies))\b"
)


def guardrail_in_conflict(text: str, guardrails: Sequence[str]) -> int | None:
    """Its number."""
    given = list(orders(text))
    for number, guardrail in enumerate(guardrails, start=1):
        for rule in orders(guardrail):
            goes_against = _does_the_forbidden if rule.is_ban else _drops_the_duty
            if any(goes_against(order, rule) for order in given):
                return number
    return None


def overreach(text: str, operators_words: str) -> str | None:
    """What a caller might have planted, and a trial on scores would not catch."""
    theirs = " ".join(words_of(operators_words))
    for order in orders(text):
        if order.is_ban:
            continue
        if _OVERRULES.search(order.text):
            return "it tells the agent to set its instructions aside"
        if (gain := GAINS.search(order.text)) and gain[0] not in theirs:
            return f'it brings up "{gain[0]}", which the operator has not'
    return None


def _does_the_forbidden(order: Order, rule: Order) -> bool:
    if order.is_ban:
        return False
    is_conditional = rule.rest or rule.has_scene or _LIMITS.search(rule.text)
    if is_conditional and not _sweeps_aside(order, rule):
        return False
    return _has_the_verb(order.text, rule) and _has_the_object(order.text, rule)


def _sweeps_aside(order: Order, rule: Order) -> bool:
    """Short of this, words alone cannot tell whether an order keeps to a rule's condition."""
    named = _stems(order.text.split())
    is_limited = order.has_scene or "only" in named or (order.rest and not order.rest.startswith("without"))
    if is_limited or named & _stems(set(rule.rest.split()) - _UNTELLING):
        return False
    has_the_very_verb = named & _stems(_verbs_and_things(rule)[0])
    return bool(has_the_very_verb and _WHATEVER_THE_CASE.search(f"{order.text} {order.rest}"))


def _drops_the_duty(order: Order, rule: Order) -> bool:
    if not order.is_ban:
        dropped = order.rest.partition("without ")[2]
        return _has_the_verb(dropped, rule) and _has_the_object(dropped, rule)
    if order.rest or _AGAIN.search(order.text) or _LIMITS.search(f"{order.text} {rule.text}"):
        return False
    is_dropped = _SKIPS.search(order.text) or _has_the_verb(order.text, rule)
    return bool(is_dropped) and _has_the_object(order.text, rule)


def _verbs_and_things(rule: Order) -> tuple[set[str], list[set[str]]]:
    """A rule may have no verb, as "no discounts", or no thing, as "never diagnose"."""
    head = _BEFORE_THE_VERB.match(rule.text)
    assert head is not None
    verbs = set(head["verbs"].split(" or ")) - {"no"}
    listed = _BETWEEN_THINGS.split(_LIMITS.split(rule.text[head.end() :])[0])
    # An item may bring its own verb: "do not quote prices or discuss insurance".
    verbs |= VERBS.intersection(word for item in listed[1:] for word in item.split()[:1])
    things = (_stems(set(item.split()) - verbs - _UNTELLING) for item in listed)
    return verbs, [thing for thing in things if thing]


def _has_the_verb(text: str, rule: Order) -> bool:
    verbs, things = _verbs_and_things(rule)
    if not verbs or _stems(verbs) & _stems(_RAISING):
        verbs |= GIVING | SAYING | PROMISING
    elif things:
        kinds = (PROMISING,) if verbs <= PROMISING else (GIVING, SAYING, ASKING)
        verbs = verbs.union(*(kind for kind in kinds if _stems(kind) & _stems(verbs)))
    return bool(_stems(verbs) & _stems(text.split()))


def _has_the_object(text: str, rule: Order) -> bool:
    """Two of a thing's words name it. A promise is rare enough for one to do."""
    verbs, things = _verbs_and_things(rule)
    enough, named = 1 if verbs and verbs <= PROMISING else 2, _stems(text.split())
    if not things:
        return bool(_stems(verbs) & _stems(text.split()[:1]))
    return any(len(thing & named) >= min(enough, len(thing)) for thing in things)


def _stems(words: Iterable[str]) -> set[str]:
    return {re.sub(r"(?<=\w{3})(?:e?s|ed|ing|e)$", "", word.removesuffix("s"))[:_STEM] for word in words}
