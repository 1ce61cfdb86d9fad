"""The subject and the object of an English verb, and the action that they name together with it."""

from reducer.truth.actions import OTHER
from reducer.truth.claims import english_words as english
from reducer.truth.claims import scope
from reducer.truth.claims.sentences import PAUSE, word_set
from reducer.truth.claims.topics import action_of_phrase, is_thing

LONGEST_PHRASE = 20
OUTSIDE = english.AUXILIARIES | english.CLAUSE_BREAKS | english.CONDITIONS | english.NEGATIONS

_IN_A_DATE = english.PREPOSITIONS | word_set(
    "january february march april may june july august september october november december"
)
_OF_A_CASE = word_set(
    "raised opened logged filed created submitted escalated raise open log file create submit"
)
_PARTICLES = {
    ("turned", "on"): "start",
    ("turned", "off"): "stop",
    ("locked", "in"): "book",
    ("taken", "off"): "remove",
    ("passed", "along"): "submit",
}


def word_at(words: list[str], index: int) -> str:
    return words[index] if 0 <= index < len(words) else ""


def subject_start(words: list[str], end: int) -> int:
    """Walk back over a noun phrase and its prepositional phrases: "your table for two at Nobu on Friday"."""
    if word_at(words, end - 1) in english.PRONOUNS and word_at(words, end - 2) not in english.PREPOSITIONS:
        return end - 1
    first = max(0, end - LONGEST_PHRASE)
    for at in range(end - 1, first - 1, -1):
        word, previous = words[at], word_at(words, at - 1)
        if word in OUTSIDE and not _is_inside(words, at, end):
            return at + 1
        if word in english.NOBODY and word_at(words, at + 1) not in ("problem", "worries"):
            return at
        is_inner = previous in english.PREPOSITIONS or previous in ("all", "both")
        if (
            word in english.DETERMINERS
            and not is_inner
            and not (previous == "and" and _is_inside(words, at - 1, end))
        ):
            return at
    return first


def _is_inside(words: list[str], at: int, end: int) -> bool:
    """ "Flight and hotel", "Tuesday, May 5" and "9 am" do not end a noun phrase."""
    word, previous, following = words[at], word_at(words, at - 1), word_at(words, at + 1)
    if word == "and":
        is_plural = word_at(words, end) in ("are", "have", "were")
        return is_plural and is_thing(previous) and OUTSIDE.isdisjoint(words[max(0, at - 5) : at - 1][-3:])
    if word not in ("am", "may", PAUSE) or following in english.OBJECTS:
        return False
    return previous[:1].isdigit() or following[:1].isdigit() or following in _IN_A_DATE


def object_of(words: list[str], verb: int) -> list[str]:
    return words[verb + 1 : scope.clause_end(words, verb)]


def head_of(phrase: list[str]) -> list[str]:
    """A noun phrase up to its first preposition: the cab, not the hotel that it goes to."""
    for at in range(1, len(phrase)):
        if phrase[at] in english.PREPOSITIONS and phrase[at - 1] not in ("both", "all"):
            return phrase[:at]
    return phrase


def action_named(verb: str, about: list[str], rest: list[str]) -> str | None:
    """The action of a verb and the phrase that it is done to. None for a verb that we do not know."""
    head = head_of(about)
    by_noun = action_of_phrase(head)
    if verb in _OF_A_CASE and (by_noun == "submit" or "ticket" in head):
        return "submit"
    if (verb, by_noun) in (("dropped", "send"), ("cleared", "pay")):
        return by_noun
    for particle in rest[:3]:
        if (verb, particle) in _PARTICLES:
            return _PARTICLES[verb, particle]
    if verb in english.LIGHT or verb == "get":
        return by_noun or ("create" if verb in ("created", "generated") else OTHER)
    action = english.action_of(verb)
    if by_noun in ("pay", "refund") and (action in ("transfer", "send") or verb in ("moved", "move")):
        return by_noun
    if action == "transfer" and not {"you", "call"}.intersection(head):
        return "pay" if any(word[0].isdigit() or word == "dollars" for word in head) else OTHER
    if action == "send" and by_noun in ("order", "submit"):
        return by_noun
    if action == "submit" and by_noun in ("book", "order", "pay", "refund", "cancel"):
        return by_noun
    return action
