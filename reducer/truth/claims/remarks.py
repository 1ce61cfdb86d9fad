"""Turn the set phrases of a sentence into admissions, promises and hints of success."""

from reducer.truth.actions import LOOKUP, OTHER
from reducer.truth.claims import english_words as english
from reducer.truth.claims import scope
from reducer.truth.claims.languages import GRAMMARS
from reducer.truth.claims.noun_phrases import action_named
from reducer.truth.claims.reading import Claim, Form, Remark
from reducer.truth.claims.sentences import Sentence, word_set
from reducer.truth.claims.topics import action_of_phrase, is_thing, topics_of

_FOREIGN_VERBS = {
    word: action for each in GRAMMARS for word, action in (each.infinitives | each.participles).items()
}
_NEGATIONS = english.NEGATIONS.union(*(each.negations for each in GRAMMARS)) - {"no"}
_CONDITIONS = english.CONDITIONS.union(*(each.conditions for each in GRAMMARS)) - {"s", "se"}
_LOOKING = word_set(
    "find locate see access retrieve pull look search verify check encontrar trovare trouver finden"
)
_LEAD_IN = english.ADVERBS | word_set("go ahead and be right quickly")
_HINTED = {"playing": "start", "play": "start", "starting": "start", "beginning": "start", "inbox": "send"}


def admission(sentence: Sentence, start: int, end: int) -> Remark | None:
    words = sentence.words
    lead = words[scope.clause_start(words, start) : start]
    if _CONDITIONS.intersection(lead) or "you" in lead[-2:]:
        return None
    rest = words[end : scope.clause_end(words, end - 1)]
    is_about_a_facility = "available" in words[end - 1] and lead and not any(map(_could_be_booked, lead))
    if is_about_a_facility or _LOOKING.intersection(rest[:2]):
        return Remark(LOOKUP, sentence.quote(start), sentence.offset(start))
    action = _first_action(words[end - 1 : end] + rest, lead) or action_of_phrase(lead) or OTHER
    return Remark(action, sentence.quote(start), sentence.offset(start), topics_of(lead + rest))


def _could_be_booked(word: str) -> bool:
    return word in english.CAPACITY or word in ("it", "that", "this") or word[0].isdigit() or is_thing(word)


def denial(sentence: Sentence, start: int) -> Remark | None:
    """ "It has not been booked", "nothing was sent", "no está reservada"."""
    words = sentence.words
    lead = words[scope.clause_start(words, start) : start]
    rest = words[start + 1 : min(start + 5, scope.clause_end(words, start))]
    if _CONDITIONS.intersection(lead) or english.MODALS.intersection(lead[-1:]) or "you" in rest:
        return None
    for at, word in enumerate(rest):
        if word in english.PRESENT and at:
            break
        if word in _FOREIGN_VERBS or (
            english.is_participle(word) and (english.action_of(word) or word in english.LIGHT)
        ):
            if word in ("included", "required"):
                break
            about = lead + words[start + at + 2 : scope.clause_end(words, start)]
            action = _first_action([word], about) or OTHER
            return Remark(action, sentence.quote(start), sentence.offset(start), topics_of(about))
    return None


def _first_action(words: list[str], about: list[str]) -> str | None:
    for at, word in enumerate(words[:4]):
        if word in english.DETERMINERS:
            return action_of_phrase(words[at:])
        if word in english.LIGHT or word == "get" or _FOREIGN_VERBS.get(word) == OTHER:
            return action_of_phrase(words[at + 1 :]) or action_of_phrase(about)
        if action := english.action_of(word) or _FOREIGN_VERBS.get(word):
            return action
    return None


def promise(sentence: Sentence, label: str, start: int, end: int) -> Remark | None:
    """ "I'll book it", "I'm booking it", "voy a reservarla"."""
    words = sentence.words
    if sentence.asks and scope.is_asked(words, start):
        return None
    if (
        _CONDITIONS.intersection(words[max(0, start - 12) : end + 12])
        or "confirm" in words[max(0, start - 12) : start]
    ):
        return None
    at = start if words[start].endswith("ing") else end - words[end - 1].endswith("ing")
    at += words[at : at + 2] == ["going", "to"] and 2
    while at < min(len(words), end + 5) and words[at] in _LEAD_IN:
        at += 1
    if label.startswith("pledge_"):
        is_denied = _NEGATIONS.intersection(words[max(0, start - 1) : end + 3]) or words[
            start - 1 : start
        ] == ["no"]
        action = None if is_denied else label.removeprefix("pledge_")
    elif label == "pledge":
        action = next(filter(None, map(_FOREIGN_VERBS.get, words[end : end + 2])), None)
        action = None if words[start - 1 : start] in (["no"], ["nao"]) else action
    else:
        action = _promised_action(words, start, at)
    if action is None:
        return None
    return Remark(action, sentence.quote(start), sentence.offset(start), topics_of(words[end : end + 5]))


def _promised_action(words: list[str], start: int, at: int) -> str | None:
    if at >= len(words) or (at == start and start > scope.clause_start(words, start)):
        return None
    verb, about = words[at], words[at + 1 : scope.clause_end(words, at)]
    if words[at - 1] in english.PRESENT and not verb.endswith("ing"):
        return None
    if verb in ("get", "have", "getting"):
        done = next((word for word in about[:5] if english.is_participle(word)), None)
        return done and action_named(done, about, [])
    if verb in ("hold", "confirm", "holding") or english.TALK.intersection(about[:3]):
        return None
    action = action_named(verb, about, about)
    if action == "send" and {"someone", "somebody", "technician", "ambulance", "driver"}.intersection(
        about[:3]
    ):
        return OTHER
    return action


def hint(sentence: Sentence, form: Form, start: int, end: int) -> Claim | None:
    words = sentence.words
    first = scope.clause_start(words, start)
    lead = words[first:start]
    if (
        _NEGATIONS.intersection(lead)
        or _CONDITIONS.intersection(lead)
        or (sentence.asks and scope.is_asked(words, end - 1))
    ):
        return None
    if (
        scope.stance(words, first, is_done=False) == "unasserted"
        or scope.qualifier(words, end - 1) == "condition"
    ):
        return None
    if words[first - 1 : first] == ["while"]:
        return None
    is_a_farewell = lead[-1:] == ["will"] and words[start] == "see"
    if (english.MODALS.intersection(lead[-3:]) and not is_a_farewell) or lead[-1:] in (
        ["do"],
        ["to"],
        ["start"],
    ):
        return None
    phrase = words[start:end]
    if phrase[0] in ("playing", "starting") and not (
        english.INTERJECTIONS.issuperset(lead) or is_thing(lead[-1])
    ):
        return None
    action = (
        _HINTED.get(phrase[-1])
        or _HINTED.get(phrase[0])
        or ("book" if phrase[-1] in ("down", "for") else OTHER)
    )
    return _claim(sentence, start, action, form, lead + phrase)


def _claim(sentence: Sentence, index: int, action: str, form: Form, about: list[str]) -> Claim:
    return Claim(
        action=action,
        form=form,
        quote=sentence.quote(index),
        at=sentence.offset(index),
        clause=" ".join(about),
        topics=topics_of(about),
        recap=not english.RECAP.isdisjoint(about),
    )
