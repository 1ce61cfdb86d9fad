"""The English constructions that can report an action: who did what, in which tense and voice."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from reducer.truth.claims import english_words as english
from reducer.truth.claims import scope
from reducer.truth.claims.noun_phrases import (
    LONGEST_PHRASE,
    OUTSIDE,
    head_of,
    object_of,
    subject_start,
    word_at,
)
from reducer.truth.claims.reading import Form
from reducer.truth.claims.sentences import PAUSE, word_set
from reducer.truth.claims.topics import is_thing

_LONGEST_HEADLINE = 5
_LONGEST_CHAIN = 8
_GOING_AHEAD = (["gone", "ahead", "and"], ["went", "ahead", "and"])
_NOT_IN_A_HEADLINE = (
    OUTSIDE | english.NOBODY | word_set("want like need get wish prefer keep to how what please you")
)
_AFTER_A_HEADLINE = english.PREPOSITIONS | english.ADVERBS | english.DETERMINERS
_OPENERS = word_set("able managed did went gone checked passed")


class Predicate(Struct):
    """`start` is where the subject begins. `about` is the noun phrase that the action was done to."""

    form: Form
    start: int
    about: list[str]
    adverbs: list[str]
    active: bool = False
    past: bool = False


def verb_places(words: list[str]) -> Iterator[int]:
    return (at for at, word in enumerate(words) if word in _OPENERS or english.is_participle(word))


def predicate_at(words: list[str], index: int, earlier: Predicate | None) -> tuple[int, Predicate | None]:
    """The place of the main verb, and its predicate. `earlier` is one that "and" may continue."""
    word, following = words[index], word_at(words, index + 1)
    if word in ("able", "managed", "did"):
        verb = index + 1 + (word != "did")
        verb += word_at(words, verb) in english.ADVERBS
        is_whole = verb < len(words) and (word == "did" or following == "to")
        return verb, _achievement(words, index, verb) if is_whole else None
    if word in ("went", "gone"):
        return index + 1, _went_through(words, index) if following == "through" else None
    if word == "checked" and not _checks_in(words[index + 1 : index + 3]):
        return index, None
    if word == "passed" and not {"along", "on"}.intersection(words[index + 1 : index + 5]):
        return index, None
    return index, _participle(words, index, earlier)


def _checks_in(following: list[str]) -> bool:
    return following in (["you", "in"], ["in"], ["in", "for"], ["in", PAUSE], ["in", "and"])


def _skip_adverbs(words: list[str], index: int, adverbs: list[str]) -> int:
    """The place of the nearest word before `index` that is no adverb, or a negative number."""
    at = index - 1
    while at >= 0 and index - at < _LONGEST_CHAIN:
        if words[at] in english.ADVERBS:
            adverbs.append(words[at])
            at -= 1
        elif words[at] == "and" and words[max(0, at - 2) : at + 1] in _GOING_AHEAD:
            adverbs.append("just")
            at -= 3
        else:
            break
    return at


def _participle(words: list[str], index: int, earlier: Predicate | None) -> Predicate | None:
    adverbs: list[str] = []
    at = _skip_adverbs(words, index, adverbs)
    if words[index] == "success" and word_at(words, at) == "a":
        at = _skip_adverbs(words, at, adverbs)
    before = word_at(words, at)
    if before == "been":
        have = _skip_adverbs(words, at, adverbs)
        noun = word_at(words, have)
        if noun.endswith("s") and is_thing(noun) and english.HAVE.isdisjoint(words[max(0, have - 6) : have]):
            # "The order's been placed", written with no apostrophe.
            return _passive("result", words, have + 1, adverbs, earlier)
        is_perfect = word_at(words, have) in english.HAVE or word_at(words, have) == "is"
        return _passive("result", words, have, adverbs, earlier) if is_perfect else None
    if before in english.PRESENT or before in english.PAST or before in ("remains", "remain"):
        predicate = _passive("state", words, at, [*adverbs, before], earlier)
        return predicate and replace(predicate, past=before in english.PAST)
    if before in english.HAVE or before in english.SPEAKER or before == "got":
        return _active(words, index, at, adverbs, earlier)
    if before == "being" and word_at(words, at - 1) in english.PRESENT:
        is_handed_over = word_at(words, at - 2) == "you" and english.action_of(words[index]) == "transfer"
        return _passive("hint" if is_handed_over else "aside", words, at - 1, adverbs, earlier)
    if before == "be" and word_at(words, at - 1) == "should":
        return _passive("hint", words, at - 1, adverbs, earlier)
    if before in ("and", PAUSE) and earlier:
        about = object_of(words, index) if earlier.active else earlier.about
        return replace(earlier, about=about, adverbs=adverbs)
    if before in ("and", PAUSE) and word_at(words, index + 1) in english.OBJECTS:
        speaker = _speaker_of_earlier_deed(words, at)
        if speaker is not None:
            return Predicate("act", speaker, object_of(words, index), adverbs, active=True)
    return _without_auxiliary(words, index, at, adverbs)


def _speaker_of_earlier_deed(words: list[str], conjunction: int) -> int | None:
    """ "I've checked the diary and booked you in"."""
    for at in range(conjunction - 1, max(-1, conjunction - LONGEST_PHRASE), -1):
        if words[at] in english.SPEAKER:
            verb = word_at(words, at + 1 + (words[at + 1] == "have"))
            return at if verb.endswith("ed") or verb in ("found", "took") else None
        if words[at] in english.NEGATIONS or words[at] in english.PRONOUNS - {"it"}:
            break
    return None


def _active(
    words: list[str], index: int, at: int, adverbs: list[str], earlier: Predicate | None
) -> Predicate | None:
    subject = at if words[at] in english.SPEAKER else _skip_adverbs(words, at, adverbs)
    who, following = word_at(words, subject), word_at(words, index + 1)
    is_implied = who in ("and", "") and words[at] == "have" and (earlier is None or earlier.active)
    if who in english.SPEAKER or is_implied:
        if words[index] in english.ADJECTIVES or words[at] == "had":
            return None
        return _own_deed(words, index, max(subject, 0), adverbs)
    if who == "you":
        is_sure = "successfully" in adverbs
        return Predicate("act", subject, object_of(words, index), adverbs, active=True) if is_sure else None
    if who in english.MODALS or who in english.NEGATIONS or who == "to":
        return None
    is_passive = words[at] == "got" or following not in english.OBJECTS
    return _passive("state" if is_passive else "hint", words, at, adverbs, earlier)


def _own_deed(words: list[str], verb: int, subject: int, adverbs: list[str]) -> Predicate | None:
    before, following = word_at(words, subject - 1), word_at(words, verb + 1)
    if before in english.AUXILIARIES and words[subject] in english.SPEAKER:
        return None
    if is_thing(before) and following not in english.DETERMINERS and following != "it":
        # "The link I sent you" takes the deed as known.
        return Predicate("hint", subject, [before], adverbs, active=True)
    has_object = following in english.OBJECTS or following[:1].isdigit() or following in ("up", "off", "out")
    # "We have reserved seating" holds an adjective.
    form: Form = "aside" if words[subject] == "we" and not has_object and not adverbs else "act"
    return Predicate(form, subject, object_of(words, verb), adverbs, active=True)


def _achievement(words: list[str], opener: int, verb: int) -> Predicate | None:
    """ "I was able to book it", "we managed to move it", "I did send it"."""
    adverbs = words[verb - 1 : verb]
    at = _skip_adverbs(words, opener, adverbs)
    if words[opener] == "able" and word_at(words, at) not in ("was", "were", "been"):
        return None
    while word_at(words, at) in ("was", "were", "been", "have") and opener - at < _LONGEST_CHAIN:
        at = _skip_adverbs(words, at, adverbs)
    if word_at(words, at) not in english.SPEAKER:
        return None
    about = object_of(words, verb)
    adverbs = [word for word in adverbs if word != "only"]
    if words[verb] == "get":
        is_done = any(english.is_participle(word) and english.action_of(word) for word in about[:4])
        is_theirs = about[:1] in (["you"], ["your"], ["that"]) and is_thing(head_of(about)[-1])
        return Predicate("act" if is_done or is_theirs else "hint", at, about, adverbs, active=True)
    is_action = english.action_of(words[verb]) or words[verb] in english.LIGHT
    return Predicate("act", at, about, adverbs, active=True) if is_action else None


def _went_through(words: list[str], index: int) -> Predicate | None:
    adverbs: list[str] = []
    at = _skip_adverbs(words, index, adverbs)
    if english.SPEAKER.intersection(words[max(0, at - 1) : at + 1]):
        return None
    if words[index] == "went":
        return _passive("result", words, at + 1, adverbs, None)
    return (
        _passive("result", words, at, adverbs, None) if word_at(words, at) in ("has", "have", "is") else None
    )


def _passive(
    form: Form, words: list[str], auxiliary: int, adverbs: list[str], earlier: Predicate | None
) -> Predicate | None:
    end = max(0, _skip_adverbs(words, auxiliary, adverbs) + 1)
    if word_at(words, end - 1) in english.MODALS or word_at(words, end - 1) in english.NEGATIONS:
        return None
    if word_at(words, end - 1) in english.PAST | english.PRESENT:
        # A false start: "it was has been added".
        end -= 1
    if word_at(words, end - 1) == PAUSE and end > 1:
        # "Your booking, number 12, is confirmed."
        commas = (at for at in range(end - 2, max(0, end - LONGEST_PHRASE), -1) if words[at] == PAUSE)
        end = next(commas, end - 1)
    start = subject_start(words, end)
    subject, before = words[start:end], word_at(words, start - 1)
    if not subject:
        if earlier and before == "and":
            return Predicate(form, earlier.start, earlier.about, adverbs)
        return Predicate("hint", start, [], adverbs) if before in ("", "and") else None
    if subject[0] in english.NOBODY or (before == "of" and word_at(words, start - 2) in english.NOBODY):
        return None
    is_relative = subject[-1] in ("which", "who") or (
        subject[-1] == "that" and is_thing(word_at(words, end - 2))
    )
    if is_relative or (before == "that" and is_thing(word_at(words, start - 2))):
        form = "aside"
    return Predicate(form, start, subject, adverbs)


def _without_auxiliary(words: list[str], index: int, at: int, adverbs: list[str]) -> Predicate | None:
    """ "Booked!", "Reservation confirmed", "I've got you booked", "you have a table reserved"."""
    start = scope.clause_start(words, max(at + 1, 0))
    while start <= at and words[start] in english.INTERJECTIONS:
        start += 1
    verb, lead, following = words[index], words[start : max(at + 1, 0)], word_at(words, index + 1)
    is_sure = "successfully" in adverbs or "successfully" in words[index + 1 : index + 4]
    if not (is_sure or verb in english.LIGHT or english.action_of(verb)):
        return None
    stands_alone = following in ("", PAUSE, "and") or following in english.PRONOUNS
    if not lead:
        if verb in english.ADJECTIVES and not stands_alone:
            return None
        is_plain = stands_alone and verb not in english.DESCRIBING and word_at(words, start - 1) != "and"
        is_firm = is_sure or (is_plain and start < _LONGEST_HEADLINE and following != PAUSE)
        return Predicate("state" if is_firm else "hint", start, object_of(words, index), adverbs, active=True)
    if lead[-1] in english.DETERMINERS and lead[-1] not in ("that", "this", "those", "both"):
        is_attribute = lead[-1] in ("your", "a") and verb in ("booked", "confirmed", "successful")
        return Predicate("hint", start, object_of(words, index), adverbs) if is_attribute else None
    holder = next((i for i in range(at - 1, start - 1, -1) if words[i] in ("have", "got", "gotten")), None)
    if holder is not None:
        return _held(words, holder, at, adverbs)
    if not _NOT_IN_A_HEADLINE.isdisjoint(lead):
        return None
    if is_sure:
        return Predicate("state", start, lead, adverbs)
    if len(lead) > _LONGEST_HEADLINE or not (lead == ["it"] or any(map(is_thing, lead))):
        return None
    if is_thing(lead[-1]) and (stands_alone or verb in ("confirmed", "completed", "successful")):
        return Predicate("state", start, lead, adverbs)
    return Predicate("hint", start, lead, adverbs) if stands_alone or following in _AFTER_A_HEADLINE else None


def _held(words: list[str], holder: int, end: int, adverbs: list[str]) -> Predicate | None:
    about = words[holder + 1 : end + 1]
    if any(
        word in english.AUXILIARIES or word in english.NOBODY or word in english.NEGATIONS for word in about
    ):
        return None
    at = _skip_adverbs(words, holder, adverbs)
    if word_at(words, at) in ("have", "do"):
        at = _skip_adverbs(words, at, adverbs)
    who = word_at(words, at)
    if word_at(words, at - 1) in english.AUXILIARIES:
        return None
    if who in english.SPEAKER or (who in ("", PAUSE) and words[holder] == "got"):
        is_theirs = about[0] in ("you", "your", "that", "it", "those", "them", "everything", "the")
        return Predicate("state" if is_theirs else "hint", max(at, 0), about, adverbs)
    return Predicate("hint", at, about, adverbs) if who == "you" else None
