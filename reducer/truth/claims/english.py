"""English reports of an action: which predicates are asserted, of what, and how plainly."""

from collections.abc import Iterator

from reducer.truth.actions import OTHER
from reducer.truth.claims import english_words as english
from reducer.truth.claims import scope
from reducer.truth.claims.noun_phrases import LONGEST_PHRASE, action_named, head_of
from reducer.truth.claims.predicates import Predicate, predicate_at, verb_places
from reducer.truth.claims.reading import Claim, Form
from reducer.truth.claims.sentences import Sentence, word_set
from reducer.truth.claims.topics import action_of_phrase, action_of_thing, is_thing, topics_of

_COORDINATION_REACH = 25
_CALLERS = word_set("you your")
_STANDS_FOR_IT = word_set("it that this everything they both those")
_IDENTITY = word_set("details name number birth address information spelling")
_OF_A_FACT = word_set("is are availability")
_SOMEONE = word_set("someone somebody else")
_IDIOMS = {("added", "up"), ("made", "easy"), ("written", "down"), ("wrote", "down")}
_TAKES_UP_ROOM = word_set("booked reserved scheduled filled blocked held")
_MONEY = word_set("dollars euros pounds")
_REGRETS = word_set("sorry unfortunately afraid")
_LONG_AGO = word_set("ago yesterday last")


def english_claims(sentence: Sentence) -> Iterator[Claim]:
    earlier: Predicate | None = None
    earlier_at = 0
    for place in verb_places(sentence.words):
        is_near = place - earlier_at <= _COORDINATION_REACH
        verb, predicate = predicate_at(sentence.words, place, earlier if is_near else None)
        if predicate and (claim := _claim(sentence, verb, predicate)):
            earlier, earlier_at = predicate, verb
            yield claim


def _claim(sentence: Sentence, index: int, predicate: Predicate) -> Claim | None:
    words, verb, about = sentence.words, sentence.words[index], predicate.about
    end = scope.clause_end(words, index)
    head, rest = head_of(about), words[index + 1 : end]
    if _is_a_rule(predicate, head, rest) or _is_other_business(verb, predicate, head, rest):
        return None
    if _describes_the_world(verb, predicate, head, rest):
        return None
    if verb in _TAKES_UP_ROOM and predicate.form != "act" and _says_no_room(words, index, predicate):
        return None
    if verb == "get":
        verb = next(filter(english.is_participle, about[:4]), verb)
    action = action_named(verb, about, rest)
    form = _form(verb, action, predicate, head, rest)
    is_done = form in ("act", "result")
    stance = scope.stance(words, predicate.start, is_done=is_done)
    qualifier = scope.qualifier(words, index)
    if stance == "unasserted" or (qualifier == "condition" and not is_done):
        return None
    if predicate.past and form != "act" and (qualifier == "history" or scope.is_dated(words, index)):
        return None
    if form == "act" and qualifier == "history" and _LONG_AGO.intersection(rest):
        return None
    if sentence.asks and scope.is_asked(words, index):
        if not is_done:
            return None
        form = "hint"
    reported = stance == "reported" or qualifier == "history" or verb in english.BY_OTHERS
    if reported and form == "act" and not predicate.active:
        form = "result"
    return Claim(
        action=action or OTHER,
        form=form,
        quote=sentence.quote(index),
        at=sentence.offset(index),
        verb=verb,
        clause=" ".join(words[max(predicate.start, index - LONGEST_PHRASE) : end]),
        topics=topics_of(head),
        recap=not english.RECAP.isdisjoint(predicate.adverbs + rest),
        reported=reported and form != "act",
        every=_is_of_several(predicate, head),
    )


def _is_of_several(predicate: Predicate, head: list[str]) -> bool:
    return (
        "both" in predicate.adverbs or "both" in head or "and" in head or (len(head) > 1 and head[0] == "all")
    )


def _form(verb: str, action: str | None, predicate: Predicate, head: list[str], rest: list[str]) -> Form:
    form = predicate.form
    if form == "aside":
        return form
    if "successfully" in predicate.adverbs or "successfully" in rest:
        return "act"
    is_named = any(map(is_thing, head))
    is_theirs = is_named or not _CALLERS.isdisjoint(head) or rest[-2:] == ["for", "you"]
    if action is None:
        # Any verb may name an action, but one that we do not know must be done to something of the caller's.
        if verb == "checked" and form == "state" and head == ["you"]:
            return form
        if form not in ("act", "result"):
            return "aside"
        return form if is_named or "your" in head or verb == "checked" else "hint"
    if form == "hint" or (verb == "opened" and predicate.active and head[:1] != ["a"] and head[:1] != ["an"]):
        return "hint"
    if form == "act":
        if "my" in head[:2] or (not is_theirs and head[:1] in (["to"], ["as"], ["off"])):
            return "hint"
        return form if action != OTHER or is_theirs or _STANDS_FOR_IT.intersection(head[:1]) else "hint"
    if english.JUST_NOW.intersection(predicate.adverbs) and verb not in english.BY_OTHERS:
        return "result" if is_theirs or action != OTHER else "hint"
    is_pronoun = not head or (len(head) == 1 and head[0] in _STANDS_FOR_IT)
    if form == "result":
        return form if is_theirs or is_pronoun or action != OTHER else "hint"
    if not (is_theirs or is_pronoun):
        is_scenery = verb in english.DESCRIBING and not predicate.past and head != ["we"]
        return "aside" if is_scenery else "hint"
    return _form_of_state(verb, action, predicate, head, rest)


def _form_of_state(verb: str, action: str, predicate: Predicate, head: list[str], rest: list[str]) -> Form:
    is_named = any(map(is_thing, head))
    if verb not in english.DESCRIBING:
        return "state" if action != OTHER or verb in ("confirmed", "successful", "success") else "hint"
    is_finished = is_named and verb in ("made", "done", "complete", "completed")
    is_bare = is_named and not rest and verb in ("set", "scheduled", "created")
    is_settled = "all" in predicate.adverbs or (verb in ("scheduled", "set") and head == ["you"])
    is_for_something = rest[:1] == ["for"] and rest[1:2] not in (["now"], ["today"])
    return (
        "state"
        if is_finished or is_bare or (is_settled and (is_for_something or action != OTHER))
        else "hint"
    )


def _is_a_rule(predicate: Predicate, head: list[str], rest: list[str]) -> bool:
    """ "Refunds are usually processed in a week" says how things go, not what was done."""
    if english.NOT_THIS_TIME.intersection(predicate.adverbs):
        return True
    if (
        predicate.form != "state"
        or predicate.past
        or predicate.active
        or "successfully" in predicate.adverbs + rest
    ):
        return False
    if {"automatically", "within", "every", "each"}.intersection(predicate.adverbs + rest[:1]):
        return True
    is_bare_plural = "are" in predicate.adverbs and head[-1:] != [] and head[-1].endswith("s")
    is_bare_plural = is_bare_plural and english.OBJECTS.isdisjoint(head) and not head[0][0].isdigit()
    return is_bare_plural and rest[:1] not in ([], ["for"])


def _describes_the_world(verb: str, predicate: Predicate, head: list[str], rest: list[str]) -> bool:
    """ "Your insurance is accepted", "the film is set in Paris", "the office has moved"."""
    if predicate.active or english.JUST_NOW.intersection(predicate.adverbs + rest):
        return False
    if _SOMEONE.intersection(head) or (predicate.about and predicate.about[-1] == "for"):
        return True
    if english.WORLDLY.intersection(head[-1:]) and "your" not in head:
        return english.action_of(verb) in ("change", "cancel", "stop", "create")
    if (
        english.PRESENT.isdisjoint(predicate.adverbs)
        or verb not in english.DESCRIBING
        or rest[:1] == ["care"]
    ):
        return False
    return verb not in english.SETTLING or (
        rest[:1] == ["in"] and verb in ("set", "made", "held") and "your" not in rest
    )


def _is_other_business(verb: str, predicate: Predicate, head: list[str], rest: list[str]) -> bool:
    """Whether the verb is about the conversation itself: "I made a mistake", "I've put you on hold"."""
    if verb in english.LIGHT and english.TALK.intersection(head[:3]) and head[-2:] != ["time", "off"]:
        return action_of_phrase(head) in (None, "create")
    if predicate.active and english.TALK.intersection(head[-1:]) and head[-1] not in ("time", "list"):
        return True
    if predicate.active and english.NOBODY.intersection(head[:1]):
        return True
    if verb in ("put", "placed") and "you" in head and "hold" in rest:
        return True
    if head[-1:] == ["call"] and verb in ("connected", "recorded", "monitored", "disconnected", "dropped"):
        return True
    if any((verb, word) in _IDIOMS for word in rest[:2]):
        return True
    if verb in ("saved", "added", "entered") and predicate.form != "act" and head[-1:] == ["name"]:
        return True
    if verb == "confirmed":
        is_a_clause = rest[:1] in (["that"], ["with"]) and len(rest) > 3
        checks_a_fact = predicate.active and (is_a_clause or not _OF_A_FACT.isdisjoint(rest[:4]))
        return checks_a_fact or rest[:1] == ["as"] or not _IDENTITY.isdisjoint(head[-1:])
    if verb == "taken":
        is_money = action_of_phrase(head) == "pay" or not _MONEY.isdisjoint(rest)
        return {"care", "off"}.isdisjoint(rest[:2]) and not is_money
    return False


def _says_no_room(words: list[str], index: int, predicate: Predicate) -> bool:
    head, following = head_of(predicate.about), words[index + 1 : index + 5]
    if _CALLERS.intersection(head):
        is_only_wished = {"preferred", "requested", "usual"}.intersection(
            head
        ) or "already" in predicate.adverbs
        is_full = "fully" in predicate.adverbs or is_only_wished
        return bool(is_full) and head[-1] in english.CAPACITY
    if following[:2] in (
        ["on", "those"],
        ["on", "that"],
        ["for", "those"],
        ["that", "day"],
        ["that", "night"],
    ):
        return "you" not in following and not any(word in ("table", "room") for word in head)
    if {"fully", "completely"}.intersection(predicate.adverbs) or following[:1] in (
        ["up"],
        ["solid"],
        ["out"],
    ):
        return True
    if _CALLERS.intersection(following[:3]):
        return False
    is_taken = "already" in predicate.adverbs or head[:1] == ["all"] or "other" in head
    if is_taken or head[-2:] in (["that", "one"], ["this", "one"]):
        return True
    lead = words[max(0, predicate.start - 4, index - LONGEST_PHRASE) : index]
    if "all" in predicate.adverbs and _REGRETS.intersection(lead):
        return True
    if head and action_of_thing(head[-1]) and head[-1] not in english.CAPACITY:
        return False
    is_capacity = english.CAPACITY.intersection(head) or (head and head[-1][0].isdigit())
    return bool(_REGRETS.intersection(lead) or (is_capacity and not predicate.active))
