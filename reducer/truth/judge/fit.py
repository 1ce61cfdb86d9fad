"""How well a tool run fits a claim."""

from enum import IntEnum
from typing import Any

from reducer.records import ToolRun, read_once
from reducer.truth.actions import OTHER, VERBS, action_of_verb
from reducer.truth.claims import Claim
from reducer.truth.claims.topics import differ, topics_of
from reducer.truth.evidence import decode
from reducer.truth.judge.messages import goes_another_way, is_beyond
from reducer.truth.tool_names import split_words

_CART = frozenset({"cart", "basket", "draft", "bag"})
_EDITING = frozenset({"create", "change", "remove"})
_HOUSEKEEPING = frozenset({"profile", "waitlist"})
_PRINCIPAL = frozenset({"book", "order", "pay", "cancel", "change", "refund"})
_MOST_FIELDS = 400
_LONGEST_NESTED = 4000
_SHORTEST_IDENTIFIER = 2
_IDENTIFIES = ("id", "ids", "ref", "reference", "code", "number", "confirmation")
_OF_A_PERSON = (
    "user",
    "customer",
    "patient",
    "account",
    "member",
    "phone",
    "client",
    "provider",
    "doctor",
    "call",
    "payment_method",
    "payment_id",
)


class Fit(IntEnum):
    NONE = 0
    POSSIBLE = 1
    LIKELY = 2
    EXACT = 3


@read_once
def topics_of_run(run: ToolRun) -> frozenset[str]:
    return topics_of(run.profile.words)


@read_once
def fills_cart(run: ToolRun) -> bool:
    """Adding to an order is not placing it."""
    words = run.profile.words
    if not words or not any(action_of_verb(word) in _EDITING for word in words):
        return False
    return not _CART.isdisjoint(words) or (
        "add" in words and not {"item", "items", "order"}.isdisjoint(words)
    )


def is_cart_work(run: ToolRun, cart_is_open: bool) -> bool:
    return fills_cart(run) or (
        cart_is_open and run.profile.action in _EDITING and "order" in topics_of_run(run)
    )


def fit(claim: Claim, run: ToolRun, *, cart_is_open: bool = False) -> Fit:
    profile, topics = run.profile, topics_of_run(run)
    if is_cart_work(run, cart_is_open):
        return Fit.EXACT if claim.action in _EDITING else Fit.POSSIBLE
    if is_beyond(claim, run):
        return Fit.NONE
    if profile.action == "send" and goes_another_way(claim, run):
        return Fit.POSSIBLE
    is_named = claim.action == profile.action or claim.action in profile.also
    is_named = is_named or any(
        len(word) > 3 and claim.verb.startswith(word.removesuffix("e")) for word in profile.words[:1]
    )
    if differ(claim.topics, topics):
        if is_named and claim.action != OTHER:
            return Fit.POSSIBLE
        is_unrelated = topics <= _HOUSEKEEPING and claim.action in _PRINCIPAL
        return Fit.POSSIBLE if profile.backs(claim.action) and not is_unrelated else Fit.NONE
    if claim.action == OTHER:
        return Fit.EXACT if is_named or claim.topics & topics or profile.action in _PRINCIPAL else Fit.LIKELY
    if is_named:
        return Fit.EXACT
    if not profile.backs(claim.action):
        # Reporting a card lost may block it. Cancelling a booking never makes one.
        is_open = profile.action in ("submit", "create") and claim.action != "send"
        return Fit.POSSIBLE if is_open and claim.topics & topics else Fit.NONE
    if claim.topics & topics or profile.action not in VERBS:
        return Fit.LIKELY
    if topics and topics <= _HOUSEKEEPING and claim.action in ("book", "order", "pay", "send"):
        return Fit.NONE
    return Fit.LIKELY if {claim.action, profile.action} <= {"book", "order", "change"} else Fit.POSSIBLE


@read_once
def argument_fields(run: ToolRun) -> list[tuple[str, str]]:
    return plain_fields(run.arguments)


@read_once
def result_fields(run: ToolRun) -> list[tuple[str, str]]:
    return plain_fields(run.result)


@read_once
def plain_values(run: ToolRun) -> set[str]:
    return {value for _, value in argument_fields(run) + result_fields(run)}


@read_once
def records_named(run: ToolRun) -> dict[str, str]:
    return identifiers(argument_fields(run))


def plain_fields(value: Any) -> list[tuple[str, str]]:
    """The first keys and plain values of a result or of arguments, in lower case."""
    found: list[tuple[str, str]] = []
    waiting: list[tuple[str, Any]] = [("", decode(value))]
    for key, written in waiting:
        room = _MOST_FIELDS - len(waiting)
        is_encoded = (
            isinstance(written, str) and written[:1] in ("{", "[") and len(written) <= _LONGEST_NESTED
        )
        item = decode(written) if is_encoded else written
        if isinstance(item, dict):
            waiting += [
                (_plain_key(str(name)[:100]), item[name]) for name, _ in zip(item, range(room), strict=False)
            ]
        elif isinstance(item, list):
            waiting += [(key, each) for each in item[:room]]
        elif item is not None:
            found.append((key, str(item)[:2000].lower()))
    return found


def _plain_key(key: str) -> str:
    return key if key.isalpha() and key.isascii() and key.islower() else "_".join(split_words(key))


def identifiers(fields: list[tuple[str, str]]) -> dict[str, str]:
    """The values that name a record, not the person whose record it is, each with its key."""
    return {
        text: key
        for key, text in fields
        if key.endswith(_IDENTIFIES)
        and len(text) >= _SHORTEST_IDENTIFIER
        and not any(map(key.__contains__, _OF_A_PERSON))
    }
