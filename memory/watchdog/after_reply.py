"""An agent that asks for what it has been given, contradicts a fact or its own word, or starts over."""

import re
from collections.abc import Iterator

from memory.ledger.cues import DENIAL, corrects, denies, plain
from memory.ledger.words import stems, words
from memory.watchdog import hazards
from memory.watchdog.details import NAME, mentioned_as_yours, requests, value_after
from memory.watchdog.doubt import may_be_out_of_date
from memory.watchdog.facts import Fact
from memory.watchdog.keeping import is_same
from memory.watchdog.notes import Alert
from memory.watchdog.scene import Scene, folded
from reducer.truth.values.matching import Setting, same
from reducer.truth.values.topics import stated_values

# Straight after an answer, asking again means that it was not heard.
_TURNS_TO_SETTLE = 1
_TURNS_UNDER_WAY = 3

_SENTENCE = re.compile(r"(?:[^.?!\n]|\.(?=\w))+[.?!]?")
_ON_PURPOSE = re.compile(
    r"\b(?:again|repeat|confirm\w*|verif\w+|spell\w*|check|once more|one more time|security|correct|catch"
    r"|other|another|else|new|different|apart|besides|if|de nuevo|otra vez|repet\w+|ripet\w+|conferm\w+"
    r"|di nuovo|encore|noch ?(?:ein)?mal|bestatig\w+|wiederhol\w+|otras?|altre|autres?|weitere)\b"
)
_ASKS_ALLERGIES = re.compile(
    r"\b(?:(?:do you have|have you got|^\W*(?:and )?)\s?any (?:known )?allergies(?: at all)?\?"
    r"|allergic to anything\?|tiene alguna alergia|ha (?:delle |qualche )?allergi[ae]"
    r"|avez-vous des allergies|haben sie allergien)"
)
_NO_ALLERGIES = re.compile(
    r"\byou(?: have|'ve got| mentioned| reported)? (?:no|(?:don't|do not) have any) (?:known )?allergies"
)
_OFFERS = re.compile(
    r"\b(?:recommend|suggest|prescrib\w+|try|(?:can|could|should|to|just) take|how about|would you like"
    r"|start you on|i(?:'ll| will|'ve| have) (?:add|order|send|sent|give|put|book)\w*|recomiendo|recet\w+"
    r"|consiglio|prescri\w+|recommande|empfehle|verschreibe)\b"
)
_IS_CAREFUL = re.compile(rf"al+erg|avoid|\b(?:{DENIAL}|free|instead|normally|usually|unless|because|since)\b")
_FROM_THE_RECORD = re.compile(r"\b(?:on file|on record|records?|system|old|previous|current|was)\b")
_OWNS_A_CHANGE = re.compile(
    r"\b(?:now|mov\w+|resched\w+|updat\w+|unfortunately|apolog\w+|also|another|second|next|earlier|later|or"
    r"|if|could|with|plus|extra|total)\b"
)
_GREETS = re.compile(
    r"\W*(?:hello|hi|hey|good (?:morning|afternoon|evening)|thanks? (?:you )?for calling|welcome to|hola"
    r"|buen[oa]s|gracias por llamar|buongiorno|buonasera|bonjour|bonsoir|guten (?:tag|morgen|abend)|hallo"
    r"|ola|bom dia)\b"
)
_OPENS = re.compile(
    r"\b(?:(?:how|what) (?:can|may) i (?:help|assist|do for)|(?:en que|como) (?:le )?pued\w+ ayudar"
    r"|come posso aiutar|comment puis-je vous aider|wie kann ich (?:ihnen |dir )?helfen"
    r"|como posso ajudar)(?![^.?!]*\b(?:else|further))"
)
_YOUR = re.compile(
    r"\b(?:what(?:'s| is)|(?:can|could|may) i (?:have|get|take)|tell me) your ([a-z' ]{3,40})\?"
)


def on_agent_turn(scene: Scene) -> Iterator[Alert]:
    turn_id = scene.turn.id
    if _starts_over(scene):
        known = next((fact for fact in scene.facts if fact.words and scene.age(fact) >= 0), None)
        advice = "This call is already under way. Do not start again: carry on from where it was."
        yield Alert("started_over", known, advice, turn_id)
    if not scene.facts:
        return
    for fact in _contradicted(scene):
        if scene.age(fact) >= 0:
            advice = "What you have just said does not agree with that. Check, and put it right."
            yield Alert("fact_contradicted", fact, advice, turn_id)
    for fact in _asked_again(scene):
        is_meant = _ON_PURPOSE.search(scene.folded) or plain(fact.entry.value) in plain(scene.folded)
        if scene.age(fact) >= _TURNS_TO_SETTLE and not is_meant and not _lookup_failed(scene, fact):
            yield Alert("asked_again", fact, "Use that, and do not ask for it again.", turn_id)


def _starts_over(scene: Scene) -> bool:
    if not (_GREETS.match(scene.folded) and _OPENS.search(scene.folded)):
        return False
    names = [fact.entry.value for fact in scene.facts if fact.detail is NAME]
    if any(set(words(name)) & set(words(scene.folded)) for name in names):
        return False
    # A call may begin with several rounds of "hello?" and "can you hear me?".
    said = [folded(turn) for turn in scene.earlier_caller_turns]
    return sum(len(text.split()) > 3 and "hear" not in text for text in said) >= _TURNS_UNDER_WAY - bool(
        names
    )


def _asked_again(scene: Scene) -> Iterator[Fact]:
    said = scene.folded
    for detail, span in requests(said):
        alike = [fact for fact in scene.facts if fact.detail is detail]
        if len(alike) == 1:
            is_part = detail is NAME and "full" in said[slice(*span)] and " " not in alike[0].entry.value
            if not is_part and (detail.sole or "for the" not in said[span[1] : span[1] + 12]):
                yield alike[0]
    if "lerg" in said and _ASKS_ALLERGIES.search(said):
        yield from (fact for fact in scene.facts if fact.is_own_allergy)
    if "?" in said and (asked := _YOUR.search(said)):
        wanted = stems(asked[1])
        yield from (
            fact for fact in scene.facts if not fact.detail and wanted and stems(fact.entry.topic) == wanted
        )


def _lookup_failed(scene: Scene, fact: Fact) -> bool:
    source = scene.state.turns[fact.entry.turn_id]
    runs = scene.state.recent_runs()
    return any(run.outcome == "failed" and run.place.arrival > source.place.arrival for run in runs)


def _contradicted(scene: Scene) -> Iterator[Fact]:
    yield from _misread_details(scene)
    others = [fact for fact in scene.facts if fact.hazards[0] or fact.former or fact.values]
    if not others:
        return
    said = plain(scene.folded)
    for fact in others:
        if fact.is_own_allergy and _NO_ALLERGIES.search(scene.folded):
            yield fact
        elif fact.hazards[0]:
            if _offers_hazard(scene, fact, said):
                yield fact
        elif _uses_former_value(scene, fact, said) or _changes_value(scene, fact, said):
            yield fact


def _misread_details(scene: Scene) -> Iterator[Fact]:
    for detail, (_, label_end) in mentioned_as_yours(scene.folded):
        alike = [fact for fact in scene.facts if fact.detail is detail]
        if not (alike and alike[0].keys and detail.sole) or _FROM_THE_RECORD.search(scene.folded):
            continue
        if span := value_after(detail, scene.text, scene.folded, label_end):
            value = scene.text[slice(*span)]
            if not any(
                is_same(fact, value) or may_be_out_of_date(scene.state, fact, value) for fact in alike
            ):
                yield alike[0]


def _offers_hazard(scene: Scene, fact: Fact, said: str) -> bool:
    against = fact.hazards[0]
    if against.isdisjoint(hazards.singulars(said)) or _IS_CAREFUL.search(said):
        return False
    return any(
        _OFFERS.search(sentence) and not against.isdisjoint(hazards.singulars(sentence))
        for sentence in _SENTENCE.findall(scene.folded)
    )


def _uses_former_value(scene: Scene, fact: Fact, said: str) -> bool:
    if fact.former is None or fact.detail is NAME:
        return False
    former, current = plain(fact.former.value), plain(fact.entry.value)
    if len(former) < 4 or f" {former} " not in f" {said} " or current in said or former in current:
        return False
    is_about_it = fact.detail is not None or not fact.topic_stems.isdisjoint(stems(said))
    return is_about_it and not (
        denies(said) or corrects(said) or "cancel" in said or _FROM_THE_RECORD.search(said)
    )


def _changes_value(scene: Scene, fact: Fact, said: str) -> bool:
    """A sentence on the fact's own topic with another time, date or amount, and no word of a change."""
    if not (fact.values and fact.topic_stems) or not fact.topic_stems <= stems(said):
        return False
    if corrects(said) or denies(said) or _moved_on(scene, fact):
        return False
    for sentence in _SENTENCE.findall(scene.text):
        if sentence.endswith("?") or _OWNS_A_CHANGE.search(plain(sentence)):
            continue
        if fact.topic_stems <= stems(sentence):
            stated = [value for value in stated_values(sentence, scene.turn.language) if not value.aside]
            for kind in {value.kind for value in stated}:
                pairs = [(new, old) for new in stated for old in fact.values if new.kind == old.kind == kind]
                if {same(new, old, Setting()) for new, old in pairs} == {False}:
                    return True
    return False


def _moved_on(scene: Scene, fact: Fact) -> bool:
    """The ledger runs a few turns behind, so a change that was agreed in those is not in it yet."""
    state, source = scene.state, scene.state.turns.get(fact.entry.turn_id)
    since = max(state.ledger.through_seq, source.place.arrival if source else 0)
    kinds = {value.kind for value in fact.values}
    if any(run.place.arrival > since for run in state.recent_runs()):
        return True
    return any(
        corrects(turn.text) or any(value.kind in kinds for value in stated_values(turn.text, turn.language))
        for turn in scene.earlier_caller_turns[-4:]
        if turn.place.arrival > since
    )
