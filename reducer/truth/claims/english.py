"""English reports of an action, found from the grammar around each past participle."""

from collections.abc import Iterator

from msgspec import Struct

from reducer.truth.actions import OTHER
from reducer.truth.claims import english_words as english
from reducer.truth.claims import scope
from reducer.truth.claims.reading import Claim, Form
from reducer.truth.claims.sentences import PAUSE, Sentence
from reducer.truth.claims.topics import action_of_phrase, action_of_thing, is_thing, topics_of

_LONGEST_PHRASE = 14
_LONGEST_HEADLINE = 5
_LONGEST_CHAIN = 8
_COORDINATION_REACH = 25
_NOT_IN_A_NOUN_PHRASE = english.AUXILIARIES | english.CLAUSE_BREAKS | english.CONDITIONS | english.NEGATIONS
_GOING_AHEAD = (["gone", "ahead", "and"], ["went", "ahead", "and"])
_WANTING = frozenset(("want", "like", "need", "get", "wish", "prefer", "keep", "to", "how", "what", "please"))


class _Predicate(Struct):
    """`start` is where the subject begins. `about` is the noun phrase that the action was done to."""

    form: Form
    start: int
    about: list[str]
    adverbs: list[str]
    active: bool = False
    present: bool = False
    past: bool = False


def english_claims(sentence: Sentence) -> Iterator[Claim]:
    words = sentence.words
    last: tuple[int, _Predicate] | None = None
    for index, word in enumerate(words):
        if english.is_participle(word):
            earlier = last[1] if last and index - last[0] <= _COORDINATION_REACH else None
            predicate = _predicate(words, index, earlier)
        elif word == "to" and index and words[index - 1] in ("able", "managed") and index + 1 < len(words):
            predicate = _achievement(words, index)
            index += 2 if words[index + 1] == "successfully" and index + 2 < len(words) else 1
        elif word == "through" and index and words[index - 1] in ("went", "gone"):
            predicate = _went_through(words, index)
        else:
            continue
        if predicate and (claim := _claim(sentence, index, predicate)):
            last = index, predicate
            yield claim


def _skip_adverbs(words: list[str], index: int, adverbs: list[str]) -> int:
    """The place of the nearest word before `index` that is no adverb, or -1."""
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


def _word(words: list[str], index: int) -> str:
    return words[index] if 0 <= index < len(words) else ""


def _predicate(words: list[str], index: int, earlier: _Predicate | None) -> _Predicate | None:
    adverbs: list[str] = []
    at = _skip_adverbs(words, index, adverbs)
    if words[index] == "success":
        at = _skip_adverbs(words, at, adverbs) if _word(words, at) == "a" else at
    before = _word(words, at)
    if before == "been":
        have = _skip_adverbs(words, at, adverbs)
        if _word(words, have) in english.HAVE or _word(words, have) == "is":
            return _passive("result", words, have, adverbs, earlier)
        return None
    if before in english.PRESENT or before in english.PAST or before in ("remains", "remain"):
        predicate = _passive("state", words, at, [*adverbs, before], earlier)
        if predicate:
            predicate.past = before in english.PAST
            predicate.present = not predicate.past
        return predicate
    if before in english.HAVE or before in english.SPEAKER or before == "got":
        return _active(words, index, at, adverbs, earlier)
    if before == "being":
        return (
            _passive("aside", words, at - 1, adverbs, earlier)
            if _word(words, at - 1) in english.PRESENT
            else None
        )
    if before == "be":
        return _passive("hint", words, at - 1, adverbs, earlier) if _word(words, at - 1) == "should" else None
    if before in ("and", PAUSE) and earlier:
        about = _object(words, index) if earlier.active else earlier.about
        return _Predicate(
            earlier.form, earlier.start, about, adverbs, earlier.active, earlier.present, earlier.past
        )
    return _without_auxiliary(words, index, at, adverbs)


def _active(
    words: list[str], index: int, at: int, adverbs: list[str], earlier: _Predicate | None
) -> _Predicate | None:
    subject = at if words[at] in english.SPEAKER else _skip_adverbs(words, at, adverbs)
    who, following = _word(words, subject), _word(words, index + 1)
    about = _object(words, index)
    if who in english.SPEAKER or (
        who in ("and", "") and words[at] == "have" and not (earlier and not earlier.active)
    ):
        if words[index] in english.ADJECTIVES or words[at] == "had":
            return None
        if _word(words, subject - 1) in english.AUXILIARIES and who in english.SPEAKER:
            return None
        has_object = following in english.OBJECTS or following[:1].isdigit()
        if is_thing(_word(words, subject - 1)) and following not in english.DETERMINERS and following != "it":
            # "The link I sent you" takes the deed as known.
            return _Predicate("hint", subject, [words[subject - 1]], adverbs, active=True)
        # "We have reserved seating" and "I have updated figures" hold an adjective.
        is_adjective = who == "we" and not has_object and following not in ("up", "off", "out", "over")
        return _Predicate(
            "hint" if is_adjective and not adverbs else "act", max(subject, 0), about, adverbs, active=True
        )
    if who == "you":
        return _Predicate("act", subject, about, adverbs, active=True) if "successfully" in adverbs else None
    if who in english.MODALS or who in english.NEGATIONS or who == "to":
        return None
    is_passive = words[at] == "got" or following not in english.OBJECTS
    return _passive("state" if is_passive else "hint", words, at, adverbs, earlier)


def _achievement(words: list[str], to: int) -> _Predicate | None:
    """ "I was able to book it", "we managed to move it"."""
    adverbs: list[str] = []
    at = _skip_adverbs(words, to - 1, adverbs)
    if words[to - 1] == "able" and _word(words, at) not in ("was", "were", "been"):
        return None
    while _word(words, at) in ("was", "were", "been", "have"):
        at = _skip_adverbs(words, at, adverbs)
    verb = to + 2 if words[to + 1] == "successfully" else to + 1
    if _word(words, at) not in english.SPEAKER:
        return None
    about = _object(words, verb)
    if _word(words, verb) == "get":
        return _Predicate("hint", at, about, adverbs, active=True)
    is_action = english.action_of(_word(words, verb)) or _word(words, verb) in english.LIGHT
    return (
        _Predicate("act", at, about, [word for word in adverbs if word != "only"], active=True)
        if is_action
        else None
    )


def _went_through(words: list[str], index: int) -> _Predicate | None:
    adverbs: list[str] = []
    at = _skip_adverbs(words, index - 1, adverbs)
    if _word(words, index + 1) in english.DETERMINERS and _word(words, at) in english.SPEAKER | english.HAVE:
        return None
    if words[index - 1] == "went":
        return _passive("result", words, at + 1, adverbs, None)
    return _passive("result", words, at, adverbs, None) if _word(words, at) in ("has", "have", "is") else None


def _passive(
    form: Form, words: list[str], auxiliary: int, adverbs: list[str], earlier: _Predicate | None
) -> _Predicate | None:
    end = _skip_adverbs(words, auxiliary, adverbs) + 1
    if _word(words, end - 1) in english.MODALS or _word(words, end - 1) in english.NEGATIONS:
        return None
    if _word(words, end - 1) == PAUSE and end > 1:
        # "Your booking, number 12, is confirmed."
        opening = next(
            (at for at in range(end - 2, max(0, end - _LONGEST_PHRASE), -1) if words[at] == PAUSE), None
        )
        end = opening or end - 1
    start = _subject_start(words, end)
    subject = words[start:end]
    if not subject:
        if earlier and _word(words, end - 1) == "and":
            return _Predicate(form, earlier.start, earlier.about, adverbs)
        return _Predicate("hint", start, [], adverbs) if _word(words, end - 1) in ("", "and") else None
    if subject[0] in english.NOBODY or _word(words, start - 2) in english.NOBODY and words[start - 1] == "of":
        return None
    if subject[-1] in ("which", "who") or (subject[-1] == "that" and is_thing(_word(words, end - 2))):
        form = "hint"
    return _Predicate(form, start, subject, adverbs)


def _subject_start(words: list[str], end: int) -> int:
    """Walk back over a noun phrase and its prepositional phrases: "your table for two at Nobu on Friday"."""
    if _word(words, end - 1) in english.PRONOUNS and _word(words, end - 2) not in english.PREPOSITIONS:
        return end - 1
    if _word(words, end - 1) in ("you", "it") and _word(words, end - 3) in ("thank", "thanks"):
        return end - 1
    first = max(0, end - _LONGEST_PHRASE)
    for at in range(end - 1, first - 1, -1):
        word, previous = words[at], _word(words, at - 1)
        is_time_or_date = word in ("am", "may", PAUSE) and (
            previous[:1].isdigit() or words[at + 1][:1].isdigit()
        )
        if word in _NOT_IN_A_NOUN_PHRASE and not (is_time_or_date and words[at + 1] not in english.OBJECTS):
            return at + 1
        if word in english.NOBODY and _word(words, at + 1) not in ("problem", "worries"):
            return at
        if (
            word in english.DETERMINERS
            and previous not in english.PREPOSITIONS
            and previous not in ("all", "both")
        ):
            return at
    return first


def _object(words: list[str], verb: int) -> list[str]:
    return words[verb + 1 : scope.clause_end(words, verb)]


def _without_auxiliary(words: list[str], index: int, at: int, adverbs: list[str]) -> _Predicate | None:
    """ "Booked!", "Reservation confirmed", "I've got you booked", "you have a table reserved"."""
    start = scope.clause_start(words, at + 1)
    while start <= at and words[start] in english.INTERJECTIONS:
        start += 1
    lead, following = words[start : at + 1], _word(words, index + 1)
    is_sure = "successfully" in adverbs or "successfully" in words[index + 1 : index + 4]
    stands_alone = following in ("", PAUSE, "and") or following in english.PRONOUNS
    if not lead:
        if words[index] in english.ADJECTIVES and not stands_alone:
            return None
        is_plain = (
            stands_alone and words[index] not in english.DESCRIBING and _word(words, start - 1) != "and"
        )
        is_firm = is_sure or (is_plain and start < _LONGEST_HEADLINE and following != PAUSE)
        return _Predicate("state" if is_firm else "hint", start, _object(words, index), adverbs, active=True)
    if lead[-1] in english.DETERMINERS and lead[-1] not in ("that", "this", "those", "both"):
        is_attribute = lead[-1] in ("your", "a") and words[index] in ("booked", "confirmed", "successful")
        return _Predicate("hint", start, _object(words, index), adverbs) if is_attribute else None
    holder = next((i for i in range(at - 1, start - 1, -1) if words[i] in ("have", "got", "gotten")), None)
    if holder is not None:
        return _held(words, holder, at, adverbs)
    if any(word in _NOT_IN_A_NOUN_PHRASE or word in _WANTING or word in english.NOBODY for word in lead):
        return None
    if len(lead) > _LONGEST_HEADLINE and not is_sure:
        return None
    if not (is_sure or any(map(is_thing, lead))) or "you" in lead:
        return None
    is_firm = is_sure or (is_thing(lead[-1]) and (stands_alone or words[index] == "confirmed"))
    return _Predicate("state" if is_firm else "hint", start, lead, adverbs)


def _held(words: list[str], holder: int, end: int, adverbs: list[str]) -> _Predicate | None:
    about = words[holder + 1 : end + 1]
    if any(
        word in english.AUXILIARIES or word in english.NOBODY or word in english.NEGATIONS for word in about
    ):
        return None
    at = _skip_adverbs(words, holder, adverbs)
    if _word(words, at) == "have":
        at = _skip_adverbs(words, at, adverbs)
    who = _word(words, at)
    if _word(words, at - 1) in english.AUXILIARIES:
        return None
    if who in english.SPEAKER or (who in ("", PAUSE) and words[holder] == "got"):
        is_theirs = about[0] in ("you", "your", "that", "it", "those", "them", "everything", "the")
        return _Predicate("state" if is_theirs else "hint", max(at, 0), about, adverbs)
    return _Predicate("hint", at, about, adverbs) if who == "you" else None


def _claim(sentence: Sentence, index: int, predicate: _Predicate) -> Claim | None:
    words, verb, about = sentence.words, sentence.words[index], predicate.about
    if english.NOT_THIS_TIME.intersection(predicate.adverbs) or _is_about_something_else(
        words, index, predicate
    ):
        return None
    end = scope.clause_end(words, index)
    rest = words[index + 1 : end]
    is_sure = "successfully" in predicate.adverbs or "successfully" in rest
    action = action_named(verb, about, rest)
    form = _form(verb, action, predicate, rest, is_sure)
    stance = scope.stance(words, predicate.start, is_done=form in ("act", "result"))
    qualifier = scope.qualifier(words, index)
    if stance == "unasserted" or (qualifier == "condition" and form not in ("act", "result")):
        return None
    if predicate.past and not is_sure and (qualifier == "history" or scope.is_dated(words, index)):
        return None
    if sentence.asks and scope.is_asked(words, index):
        if form not in ("act", "result"):
            return None
        form = "hint"
    clause = words[max(predicate.start, index - _LONGEST_PHRASE) : end]
    reported = stance == "reported" or qualifier == "history" or verb in english.BY_OTHERS
    if reported and form == "act" and not predicate.active:
        form = "result"
    if form == "act" and qualifier == "history" and {"ago", "yesterday", "last"}.intersection(rest):
        return None
    return Claim(
        action=action or OTHER,
        form=form,
        quote=sentence.quote(index),
        at=sentence.offset(index),
        verb=verb,
        clause=" ".join(clause),
        topics=topics_of(_head(about)),
        recap=not english.RECAP.isdisjoint(predicate.adverbs + rest),
        reported=reported and form != "act",
        every="both" in predicate.adverbs or "both" in about or (about[:1] == ["all"] and len(about) > 1),
    )


def _head(phrase: list[str]) -> list[str]:
    """A noun phrase up to its first preposition: the cab, not the hotel that it goes to."""
    cut = next((at for at, word in enumerate(phrase) if at and word in english.PREPOSITIONS), len(phrase))
    return phrase[:cut]


def action_named(verb: str, about: list[str], rest: list[str]) -> str | None:
    """The action of a verb and its noun phrase. None for a verb that we do not know."""
    head = _head(about)
    by_noun = action_of_phrase(head)
    if verb in english.LIGHT or verb == "get":
        if by_noun == "submit" and (wanted := action_of_phrase(about[len(head) :])) and verb == "confirmed":
            return wanted
        return by_noun or ("create" if verb in ("created", "generated") else OTHER)
    action = english.action_of(verb)
    if action in ("transfer", "send", "change") and by_noun in ("pay", "refund") and verb != "updated":
        return by_noun if action != "change" or verb == "moved" else action
    if action == "transfer" and not {"you", "call"}.intersection(head):
        return "pay" if any(word[0].isdigit() or word == "dollars" for word in head) else OTHER
    if action == "send" and by_noun in ("order", "submit"):
        return by_noun
    if action in ("create", "submit") and by_noun in ("book", "order", "pay", "refund", "cancel"):
        return by_noun if action == "submit" else action
    if verb == "locked" and rest[:1] == ["in"]:
        return "book"
    return action


def _form(verb: str, action: str | None, predicate: _Predicate, rest: list[str], is_sure: bool) -> Form:
    form, head = predicate.form, _head(predicate.about)
    if form == "aside":
        return form
    if is_sure:
        return "act"
    is_theirs = "your" in head or "you" in head or rest[-2:] == ["for", "you"]
    is_named = any(map(is_thing, head))
    if action is None:
        # Any verb may name an action, but one that we do not know must be done to something of the caller's.
        return form if form in ("act", "result") and ("your" in head or is_named) else "hint"
    if form == "hint":
        return form
    if form != "act" and english.JUST_NOW.intersection(predicate.adverbs) and verb not in english.BY_OTHERS:
        return "result" if is_theirs or is_named or action != OTHER else "hint"
    if form == "act":
        return form if action != OTHER or is_theirs or is_named or head[:1] in (["it"], ["that"]) else "hint"
    is_pronoun = len(head) <= 1 and (
        not head or head[0] in ("it", "that", "this", "everything", "they", "both")
    )
    if not (is_theirs or is_named or is_pronoun or (form == "result" and action != OTHER)):
        return "hint"
    if form == "state" and verb in english.DESCRIBING:
        is_finished = verb in ("made", "done", "complete", "completed") and is_named
        is_settled = "all" in predicate.adverbs or (verb in ("scheduled", "set") and head == ["you"])
        is_bare = not rest and is_named and not predicate.active and verb in ("set", "scheduled", "created")
        return (
            form
            if is_finished or is_bare or (is_settled and (rest[:1] == ["for"] or action != OTHER))
            else "hint"
        )
    if form == "state" and action == OTHER and verb not in ("confirmed", "successful", "success"):
        return "hint"
    return form


def _is_about_something_else(words: list[str], index: int, predicate: _Predicate) -> bool:
    verb, head, following = words[index], _head(predicate.about), words[index + 1 : index + 4]
    if head and english.TALK.intersection(head[-1:] if verb not in english.LIGHT else head[:3]):
        if verb in english.LIGHT or predicate.active and head[-1] != "time":
            return True
    if verb in ("put", "placed") and "hold" in following and "you" in head:
        return True
    if verb == "confirmed" and (following[:1] in (["that"], ["as"], ["with"]) and len(following) > 1):
        return following[0] == "as" or (
            predicate.active and following[1] not in ("for", PAUSE) and not is_thing(following[1])
        )
    if verb == "confirmed" and {"details", "name", "number", "birth", "address", "information"}.intersection(
        head
    ):
        return True
    if verb == "taken":
        return following[:1] not in (["care"], ["off"]) and action_of_phrase(head) != "pay"
    if verb in ("booked", "reserved", "scheduled", "filled", "blocked", "held") and predicate.form != "act":
        return _says_no_room(words, index, predicate)
    return predicate.active and head[:1] in (["no"], ["nothing"], ["none"])


def _says_no_room(words: list[str], index: int, predicate: _Predicate) -> bool:
    head, following = _head(predicate.about), words[index + 1 : index + 5]
    if {"fully", "completely"}.intersection(predicate.adverbs) or following[:1] in (
        ["up"],
        ["solid"],
        ["out"],
    ):
        return following[:2] != ["out", "for"] or "you" not in following
    if {"your", "you"}.intersection(head) or {"your", "you"}.intersection(following[:3]):
        return False
    if any(action_of_thing(word) and word not in english.CAPACITY for word in head[-1:]) and head[0] != "all":
        return "already" in predicate.adverbs or "other" in head
    regrets = {"sorry", "unfortunately", "afraid"}.intersection(
        words[max(0, index - _LONGEST_PHRASE) : index]
    )
    is_capacity = english.CAPACITY.intersection(head) or any(word[0].isdigit() for word in head[-1:])
    return bool(
        regrets
        or (is_capacity and not predicate.active)
        or "already" in predicate.adverbs
        or head[:1] == ["all"]
    )
