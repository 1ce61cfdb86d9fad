"""Reports of an action in Spanish, Italian, French, German and Portuguese: a participle and its auxiliary."""

from collections.abc import Iterator

from reducer.truth.actions import OTHER
from reducer.truth.claims import languages
from reducer.truth.claims.languages import GERMAN, GRAMMARS, Grammar
from reducer.truth.claims.reading import Claim, Form
from reducer.truth.claims.sentences import PAUSE, Sentence, word_set
from reducer.truth.claims.topics import action_of_phrase, is_thing, topics_of

_REACH = 18
_LONGEST_HEADLINE = 3
_BREAKS = languages.AND | {PAUSE, "¿"}
_VERBS = frozenset(
    word for each in GRAMMARS for word in (*each.participles, *each.own_past, *each.impersonal_past)
)
_ACHIEVED = word_set(
    "acabo acabamos acabei viens venons pude podido logré conseguí consegui riuscito riuscita pu"
)
_INFINITIVES = {word: (each, action) for each in GRAMMARS for word, action in each.infinitives.items()}
_TRIGGERS = _VERBS | _ACHIEVED
_PRONOUNS = word_set("c tout todo tutto tudo das es alles ya já ça cela")
_PAST_TIMES = word_set("ayer hace ontem ieri fa hier gestern")
# Without its accent a French participle may be an English word.
_ALSO_ENGLISH = word_set("reserve change programme active retire decale valide regle traite passe paye")


def other_claims(sentence: Sentence) -> Iterator[Claim]:
    words = sentence.words
    if _TRIGGERS.isdisjoint(words):
        return
    last: Claim | None = None
    for index, word in enumerate(words):
        if word in _VERBS:
            found = (_reported(sentence, index, grammar, last) for grammar in GRAMMARS)
            claim = next(filter(None, found), None)
        else:
            claim = _achieved(sentence, index) if word in _ACHIEVED else None
        if claim:
            last = claim
            yield claim


def _clause(words: list[str], index: int) -> tuple[int, int]:
    first, last = max(0, index - _REACH), min(len(words), index + _REACH)
    start = next((at + 1 for at in range(index - 1, first - 1, -1) if _breaks(words, at)), first)
    return start, next((at for at in range(index + 1, last) if _breaks(words, at)), last)


def _breaks(words: list[str], at: int) -> bool:
    """A German date has commas that end no clause: "am Montag, den 3. Mai, gebucht"."""
    if words[at] != PAUSE or at + 1 == len(words):
        return words[at] in _BREAKS
    following = words[at + 1]
    if following in GERMAN.state | GERMAN.perfect and any(
        word[0].isdigit() for word in words[max(0, at - 2) : at]
    ):
        return False
    return not (
        following in ("den", "dem", "um") or following[0].isdigit() or following in GERMAN.participles
    )


def _achieved(sentence: Sentence, index: int) -> Claim | None:
    """ "Acabo de reservar", "je viens d'annuler", "sono riuscito a prenotare"."""
    for at, word in enumerate(sentence.words[index + 1 : index + 5], index + 1):
        if word in _INFINITIVES:
            action = _INFINITIVES[word][1]
            lead = sentence.words[max(0, index - 4) : index]
            if not any(grammar.negations.intersection(lead) for grammar in GRAMMARS):
                return _claim(sentence, at, _INFINITIVES[word][0], action, "act", index)
    return None


def _reported(sentence: Sentence, index: int, grammar: Grammar, last: Claim | None) -> Claim | None:
    words, word = sentence.words, sentence.words[index]
    start, end = _clause(words, index)
    if word in grammar.participles and (found := _auxiliary(words, index, start, grammar)):
        return _claim(sentence, index, grammar, grammar.participles[word], *found)
    if word in grammar.impersonal_past and words[max(0, index - 2) : index].count("se"):
        return _claim(sentence, index, grammar, grammar.impersonal_past[word], "result", index)
    lead = words[start:index]
    if word in grammar.own_past and not _is_french_participle(word, lead):
        return _claim(sentence, index, grammar, grammar.own_past[word], "act", index)
    if word not in grammar.participles or word in _ALSO_ENGLISH:
        return None
    action = grammar.participles[word]
    if any(each.negations.intersection(lead) or each.unreal.intersection(lead) for each in GRAMMARS):
        return None
    if last and start and words[start - 1] in languages.AND and (not lead or grammar is GERMAN):
        return _claim(sentence, index, grammar, action, last.form, index)
    is_sure = not languages.SUCCESSFULLY.isdisjoint(words[start:end])
    if len(lead) <= _LONGEST_HEADLINE and (
        not lead or is_thing(lead[-1]) or lead[-1] in _PRONOUNS or is_sure
    ):
        is_firm = is_sure or bool(lead and is_thing(lead[-1]))
        if is_firm or index + 1 == end:
            return _claim(sentence, index, grammar, action, "state" if is_firm else "hint", index)
    return None


def _is_french_participle(word: str, lead: list[str]) -> bool:
    french = languages.FRENCH
    signs = (
        french.own | french.perfect | french.state | french.unreal | french.theirs | {"etre", "pas", "avez"}
    )
    return word in french.participles and not signs.isdisjoint(lead)


def _auxiliary(words: list[str], index: int, start: int, grammar: Grammar) -> tuple[Form, int] | None:
    if grammar is GERMAN and words[index + 1 : index + 2] in (["wurde"], ["ist"], ["habe"]):
        return ("result", index) if "dass" in words[start:index] else None
    for at in range(index - 1, start - 1, -1):
        word = words[at]
        if word in grammar.own:
            is_theirs = grammar is GERMAN and word == "haben" and "wir" not in words[max(0, at - 1) : at + 2]
            return "hint" if is_theirs else "act", at
        if word in grammar.perfect:
            return "result", at
        if word in grammar.state:
            return "result" if words[index + 1 : index + 2] == ["worden"] else "state", at
        if grammar.between is not None and word not in grammar.between:
            break
    return None


def _claim(
    sentence: Sentence, index: int, grammar: Grammar, action: str, form: Form, verb: int
) -> Claim | None:
    words = sentence.words
    start, end = _clause(words, index)
    lead, clause = words[start:index], words[start:end]
    if _is_unasserted(sentence, index, grammar, form, verb) or _PAST_TIMES.intersection(clause):
        return None
    is_theirs = not grammar.theirs.isdisjoint(clause)
    says_no_room = action == "book" and not languages.NO_ROOM.isdisjoint(words[max(0, start - 3) : end])
    if says_no_room and form != "act" and not is_theirs:
        return None
    about = clause if form == "act" or not any(map(is_thing, lead)) else lead
    by_noun = action_of_phrase(about)
    if not languages.SUCCESSFULLY.isdisjoint(clause):
        form = "act"
    elif not by_noun and (
        action == OTHER or not (form == "act" or is_theirs or _PRONOUNS.intersection(lead))
    ):
        form = "hint"
    if words[index] in ("mis", "mise") and "jour" not in clause:
        return None
    return Claim(
        action=(by_noun or OTHER) if action == OTHER else action,
        form=form,
        quote=sentence.quote(index),
        at=sentence.offset(index),
        verb=words[index],
        clause=" ".join(clause),
        topics=topics_of(about),
        recap=not languages.STILL.isdisjoint(clause),
        every=not languages.BOTH.isdisjoint(clause),
    )


def _is_unasserted(sentence: Sentence, index: int, grammar: Grammar, form: Form, verb: int) -> bool:
    words = sentence.words
    start, end = _clause(words, index)
    near = words[start if grammar is GERMAN else max(start, verb - 4) : index]
    subject = words[start : start + 1]
    if grammar.negations.intersection(near + subject) or grammar.unreal.intersection(near):
        return True
    if words[start - 1 : start] == ["¿"] or (
        sentence.asks and end == len(words) and "¿" not in words[index:]
    ):
        return True
    if grammar is GERMAN and (grammar.unreal.intersection(words[index + 1 : index + 2])):
        return True
    lead = words[start:verb]
    if grammar.conditions.intersection(lead):
        return True
    return form == "state" and bool(
        grammar.conditions.intersection(words[max(0, start - 8) : start] + words[end : end + 2])
    )
