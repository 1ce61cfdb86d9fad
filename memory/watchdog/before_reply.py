"""A caller's turn, or a pending tool's arguments, that touch or conflict with a kept fact."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from memory.ledger.cues import DENIAL, corrects, plain
from memory.ledger.words import Span, stems, words
from memory.watchdog import hazards
from memory.watchdog.details import Detail, detail_named, mentioned_as_mine
from memory.watchdog.doubt import may_be_out_of_date
from memory.watchdog.facts import Fact, facts
from memory.watchdog.keeping import is_same
from memory.watchdog.notes import Alert
from memory.watchdog.scene import Scene
from reducer.records import ToolRun
from reducer.reflexes.wording import tool_name
from reducer.state import CallState

# An agent does not need reminding of what it heard a moment ago.
_TURNS_TO_FORGET = 4
_MOST_ARGUMENTS = 40
_ARGUMENT_CHARACTERS = 200

# Recognisers often give no question mark.
_QUESTION = re.compile(
    r"(?<![^.?!])[^.?!]+\?|^(?:(?:u[hm]|so|ok|okay|and|sorry),? ){0,2}"
    r"(?:what|which|where|who|how|can [iy]|could [iy]|is it|do you|remind me)[^.?!]*$"
)
_RECALL = re.compile(
    r"\b(?:what(?:'s| is| was)|remind me(?: of| what)?|read(?: me)? back|repeat|do you (?:still )?(?:have"
    r"|remember)|cual (?:es|era)|qual e il|quel(?:le)? est|wie (?:ist|war|lautet))\b[^.?!]{0,30}$"
)
_WANTS = re.compile(r"\b(?:i'll (?:have|take)|i'd like|i want|i need|let's|add|order|prescribe)\b")
_MEDICINE = re.compile(
    r"\b(?:prescribe|(?:any|some|which|what) medic\w+|what (?:can|should) i take|receta\w*|rezept)\b"
)
_NO_ALLERGIES = re.compile(
    r"\b(?:no (?:known )?allergies|(?:not|n't) (?:have any allergies|allergic to anything))"
)
_AVOIDED = re.compile(rf"al+erg|intoleran|avoid|exclu|restrict|\b(?:{DENIAL}|free|hold|remove|omit)\b")
_LOOKS_BACK = re.compile(r"\b(?:old|previous|former|current|from|original)\b")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_OWNER = re.compile(r"^(?:caller|customer|patient|contact) (?=.* |phone|email|dob)")


def on_caller_turn(scene: Scene, details: dict[Detail, Span], open_details: list[Detail]) -> Iterator[Alert]:
    old = [fact for fact in scene.facts if scene.age(fact) >= _TURNS_TO_FORGET]
    if not old:
        return
    turn_id, said = scene.turn.id, scene.folded
    for fact in old:
        if _conflicts(scene, fact, details, open_details):
            yield Alert(
                "fact_conflict", fact, "What they have just said differs. Ask which is right.", turn_id
            )
    questions = " ".join(_QUESTION.findall(said))
    if not questions and not _WANTS.search(said):
        return
    named, asked = hazards.singulars(said), stems(questions)
    recalled = {
        detail for detail, end in mentioned_as_mine(said) if _RECALL.search(said, max(0, end - 60), end)
    }
    for fact in old:
        if fact.detail:
            is_touched = fact.detail in recalled and fact.detail not in details
        elif _is_restated(fact, said) or (fact.entry.critical and hazards.is_over(fact.entry.quote)):
            is_touched = False
        else:
            is_touched = _bears_on_safety(fact, said, named) or _is_about(fact, asked)
        if is_touched:
            yield Alert("fact_touched", fact, "It bears on what the caller has just said.", turn_id)


def on_tool_call(state: CallState, run: ToolRun) -> Iterator[Alert]:
    kept = facts(state.ledger)
    if not kept or run.returned is not None:
        return
    arguments = list(islice(_leaves(run.arguments, "", 0), _MOST_ARGUMENTS))
    tool = tool_name(run).replace("The", "the", 1)
    for fact in kept:
        if _goes_against(fact, run, arguments):
            advice = f"The arguments of {tool} may go against that. Check before you go on."
            yield Alert("fact_conflict", fact, advice, tool_call_id=run.id)
        elif _has_other_value(state, fact, run, arguments):
            advice = f"The arguments of {tool} have another value. Check which is right."
            yield Alert("fact_conflict", fact, advice, tool_call_id=run.id)
        elif _is_near(fact, run, arguments):
            yield Alert("fact_touched", fact, f"It bears on this use of {tool}.", tool_call_id=run.id)


def _conflicts(scene: Scene, fact: Fact, details: dict[Detail, Span], open_details: list[Detail]) -> bool:
    if fact.detail in details and fact.detail and fact.detail.sole and fact.keys:
        value = scene.text[slice(*details[fact.detail])]
        alike = [other for other in scene.facts if other.detail is fact.detail]
        is_new = not any(is_same(other, value) for other in alike)
        return is_new and fact.detail not in open_details and not corrects(scene.text)
    if not (fact.is_own_allergy and _NO_ALLERGIES.search(scene.folded)):
        return False
    return not re.search(r"\b(?:apart|except|other|else|besides|only|just|he|she|they)\b", scene.folded)


def _is_restated(fact: Fact, said: str) -> bool:
    if fact.entry.critical and (hazards.ALLERGY.search(said) or not fact.hazards[0]):
        return not hazards.singulars(fact.entry.value).isdisjoint(hazards.singulars(said))
    return plain(fact.entry.quote) in plain(said)


def _bears_on_safety(fact: Fact, said: str, named: set[str]) -> bool:
    against, near = fact.hazards
    if not (named.isdisjoint(against) and named.isdisjoint(near)):
        return True
    is_about_drugs = fact.entry.topic == "medication" or hazards.concerns_medicines(near)
    return is_about_drugs and _MEDICINE.search(said) is not None


def _is_about(fact: Fact, asked: set[str]) -> bool:
    if fact.entry.kind == "objective":
        return False
    shared = len(fact.quote_stems & asked)
    if fact.topic_stems and fact.topic_stems <= asked:
        return True
    return shared >= 2 and 2 * shared >= len(fact.quote_stems)


def _leaves(value: Any, name: str, depth: int) -> Iterator[tuple[str, str, int]]:
    """Each argument's name in plain words, its value, and how deep it lies."""
    if isinstance(value, dict) and depth < 4:
        for key, item in islice(value.items(), _MOST_ARGUMENTS):
            yield from _leaves(item, plain(_CAMEL.sub(" ", str(key)[:60])), depth + 1)
    elif isinstance(value, list) and depth < 4:
        for item in value[:_MOST_ARGUMENTS]:
            yield from _leaves(item, name, depth + 1)
    else:
        yield name, str(value)[:_ARGUMENT_CHARACTERS] if isinstance(value, str | int) else "", depth


def _wanted_things(run: ToolRun, arguments: list[tuple[str, str, int]]) -> set[str]:
    """The words of the arguments, unless the tool is recording or avoiding what they name."""
    if _AVOIDED.search(plain(run.name)) or run.profile.action == "cancel":
        return set()
    wanted = [value for name, value, _ in arguments if not _AVOIDED.search(f"{name} {plain(value)}")]
    return hazards.singulars(" ".join(wanted))


def _goes_against(fact: Fact, run: ToolRun, arguments: list[tuple[str, str, int]]) -> bool:
    against = fact.hazards[0]
    if not against:
        return False
    # A record that holds the allergen and the word "allergy", in any two arguments, is about the allergy.
    things = _wanted_things(run, arguments) & against
    is_recorded = any(hazards.ALLERGY.search(value.lower()) for _, value, _ in arguments)
    return bool(things - hazards.singulars(fact.entry.value) if is_recorded else things)


def _is_near(fact: Fact, run: ToolRun, arguments: list[tuple[str, str, int]]) -> bool:
    return bool(fact.hazards[1]) and not fact.hazards[1].isdisjoint(_wanted_things(run, arguments))


def _has_other_value(
    state: CallState, fact: Fact, run: ToolRun, arguments: list[tuple[str, str, int]]
) -> bool:
    """A value that the caller has corrected, or one that is a slip away from theirs."""
    if fact.entry.kind == "commitment" or not (fact.keys or fact.former):
        return False
    current = plain(fact.entry.value)
    for name, value, depth in arguments:
        if not value or _LOOKS_BACK.search(name):
            continue
        if fact.detail is None or not fact.keys:
            is_stale = fact.former and len(value) > 3 and words(value) == words(fact.former.value)
            is_put_right = any(plain(other) == current for _, other, _ in arguments)
            if is_stale and not is_put_right and run.profile.writes and run.profile.action != "cancel":
                return True
        elif depth == 1 and detail_named(_OWNER.sub("", name)) is fact.detail:
            keys = fact.detail.keys(value)
            if any(keys & other.keys for other in facts(state.ledger) if other.detail is fact.detail):
                continue
            is_former = fact.former and keys & fact.detail.keys(fact.former.value)
            is_slip = any(_is_slip(ours, theirs) for ours in fact.keys for theirs in keys)
            if (is_former or is_slip) and not may_be_out_of_date(state, fact, value):
                return True
    return False


def _is_slip(first: str, second: str) -> bool:
    """One part of a date, or up to two characters of anything else."""
    if "-" in first:
        return sum(a != b for a, b in zip(first.split("-"), second.split("-"), strict=True)) == 1
    return len(first) == len(second) > 4 and sum(a != b for a, b in zip(first, second, strict=True)) <= 2
