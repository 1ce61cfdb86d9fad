"""Guess what a tool does from its name, in any naming style."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from reducer.truth import tool_words as lexicon
from reducer.truth.actions import LOOKUP, OTHER, VERBS, action_of_noun

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_WRITE_VERBS = {verb: action for action, verbs in VERBS.items() for verb in verbs} | lexicon.MORE_WRITE_VERBS
_VERBS = frozenset(_WRITE_VERBS) | lexicon.READ_VERBS | lexicon.PLUMBING
_KNOWN = _VERBS | lexicon.READ_NOUNS | frozenset(lexicon.TRANSLATIONS)
_NOUN_DECIDES = {"transfer": ("pay",), "send": ("pay", "refund"), "move": ("pay",)}
_SHORTEST_PART = 3


class Purpose(Struct, frozen=True):
    action: str
    also: tuple[str, ...] = ()
    guessed: bool = False
    plumbing: bool = False


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))


def split_words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(without_accents(name))]


@lru_cache(maxsize=2048)
def read_name(name: str) -> tuple[tuple[str, ...], Purpose]:
    """The name's words, in English where we know them, and what they say the tool is for."""
    words: list[str] = []
    for written in split_words(name):
        for word in _unglued(written):
            word = lexicon.TRANSLATIONS.get(word, word)
            if words and (words[-1], word) in lexicon.PHRASES:
                words[-1] = lexicon.PHRASES[words[-1], word]
            else:
                words.append(word)
    return tuple(words), _purpose(words)


def action_by_noun(words: list[str] | tuple[str, ...]) -> str | None:
    """The action that produces the thing a name is about, which is its last known noun before any "to"."""
    found = None
    for word in words:
        if word in lexicon.PREPOSITIONS and found:
            break
        found = None if word in lexicon.ATTACHMENTS else action_of_noun(word) or found
    return found


def _unglued(word: str) -> tuple[str, ...]:
    """Split `bookappointment` and `terminbuchen`."""
    if word in _KNOWN or action_of_noun(word):
        return (word,)
    for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
        head, tail = word[:cut], word[cut:]
        if head in _KNOWN and (head in lexicon.GLUED_READS or tail in _KNOWN or action_of_noun(tail)):
            return head, tail
    return (word,)


def _purpose(words: list[str]) -> Purpose:
    at = _main_verb(words)
    if at is None:
        return _without_verb(words)
    verb, rest = words[at], words[at + 1 :]
    if verb in lexicon.PLUMBING:
        return Purpose(LOOKUP, plumbing=True)
    if verb == "resolve" and lexicon.TROUBLES.isdisjoint(words):
        return Purpose(LOOKUP, guessed=not rest)
    if verb in lexicon.READ_VERBS:
        return _read(verb, rest)
    about_a_fact = bool(rest) and rest[-1] in lexicon.READ_NOUNS
    if about_a_fact and verb in lexicon.NOUN_LIKE and not lexicon.PREPOSITIONS.intersection(rest):
        if _WRITE_VERBS[verb] != "send" or rest[-1] in ("status", "history"):
            return Purpose(LOOKUP, guessed=rest[-1] not in ("status", "history", "policy"))
    elif about_a_fact and verb in lexicon.EMPTY_VERBS:
        return Purpose(LOOKUP, guessed=True)
    if verb == "checkin" and about_a_fact:
        return Purpose(LOOKUP)
    return _write(verb, words[:at], rest)


def _main_verb(words: list[str]) -> int | None:
    """The first verb, unless it is a noun or a filler before another: `order_cancel`, `run_query`."""
    places = [at for at, word in enumerate(words) if word in _VERBS]
    for at, following in pairwise(places):
        word, later = words[at], words[following]
        if word in lexicon.EMPTY_VERBS:
            continue
        if word not in lexicon.NOUN_LIKE or lexicon.JOINERS.intersection(words[at:following]):
            return at
        if later in lexicon.NOUN_LIKE and action_of_noun(later) and word != "order":
            return at
    return places[-1] if places else None


def _read(verb: str, rest: list[str]) -> Purpose:
    for at, word in enumerate(rest[:-1]):
        if word in lexicon.CONJUNCTIONS and rest[at + 1] in _WRITE_VERBS:
            write = _write(rest[at + 1], rest[:at], rest[at + 2 :])
            return Purpose(write.action, write.also, guessed=word == "or")
    if verb == "get" and rest and rest[-1] in lexicon.RIDES:
        return Purpose("book", ("order",), guessed=True)
    return Purpose(LOOKUP)


def _write(verb: str, before: list[str], rest: list[str]) -> Purpose:
    action = _WRITE_VERBS[verb]
    by_noun = action_by_noun(rest) or action_by_noun(before)
    joined = tuple(
        _WRITE_VERBS[word]
        for previous, word in pairwise(rest)
        if previous in lexicon.CONJUNCTIONS and word in _WRITE_VERBS
    )
    if verb == "transfer" and lexicon.MONEY.intersection(before + rest):
        return Purpose("pay", ("transfer", *joined))
    if verb in lexicon.LIGHT_VERBS or verb in lexicon.EMPTY_VERBS:
        vague = verb in lexicon.EMPTY_VERBS and (by_noun is None or verb in ("manage", "handle"))
        if by_noun and not vague:
            return Purpose(by_noun, joined if action == OTHER else (action, *joined))
        return Purpose(action, joined, guessed=vague)
    if by_noun in _NOUN_DECIDES.get(verb, ()):
        return Purpose(by_noun or action, (action, *joined))
    if action == "remove" and by_noun in ("book", "order") and not {"item", "from"}.intersection(rest):
        return Purpose("cancel", (action, *joined))
    return Purpose(action, joined)


def _without_verb(words: list[str]) -> Purpose:
    """An unknown tool counts as a write: its success can then excuse a claim, and never accuse one."""
    if lexicon.READ_NOUNS.intersection(words):
        return Purpose(LOOKUP, guessed=words[-1] not in lexicon.READ_NOUNS)
    action = action_by_noun(words)
    if action and words[-1].endswith("s") and words[-1] != "sms":
        return Purpose(LOOKUP, guessed=True)
    return Purpose(action or OTHER, guessed=True)
