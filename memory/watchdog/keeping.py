"""The facts that are kept with no model: identity details, allergies and other safety facts."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from msgspec.structs import replace

from memory.ledger.cues import corrects, denies, instructs, plain
from memory.ledger.words import Span, stems, words
from memory.watchdog import hazards
from memory.watchdog.details import NAME, Detail, asked_for, given, mentioned_as_yours
from memory.watchdog.facts import Fact
from memory.watchdog.hazards import is_over
from memory.watchdog.safety import safety_facts
from memory.watchdog.scene import Scene, folded, turn_number
from reducer.ledger import MOST_ENTRIES, Entry

_MOST_KEPT = 40
_MOST_IN_A_TURN = 10
_ADDS = re.compile(r"\b(?:also|too|as well|another|forgot|tambien|anche|aussi|auch|tambem)\b")
_OBJECTS = re.compile(r"(?:oh,? )?(?:no|non|nein|nao|sorry|actually|wait|i meant?)\b")


def details_given(scene: Scene) -> tuple[dict[Detail, Span], list[Detail]]:
    """What the caller's turn gives, and which details were under discussion."""
    open_details: list[Detail] = []
    if scene.before is not None and scene.before.role == "agent":
        question = folded(scene.before)
        open_details = asked_for(question)
        if not open_details and _OBJECTS.match(scene.folded):
            open_details = [detail for detail, _ in mentioned_as_yours(question)]
    if not open_details and scene.facts and _OBJECTS.match(scene.folded):
        latest = max(scene.facts, key=lambda fact: fact.entry.id)
        if latest.detail and latest.detail is not NAME and 0 <= scene.age(latest) <= 1:
            open_details = [latest.detail]
    return given(scene.text, scene.folded, open_details), open_details


def new_entries(scene: Scene, details: dict[Detail, Span], open_details: list[Detail]) -> list[Entry]:
    found = chain(_identity(scene, details, open_details), _allergies(scene), _other_safety_facts(scene))
    entries = list(
        {(each.topic, plain(each.value)): each for each in islice(found, _MOST_IN_A_TURN)}.values()
    )
    if not entries:
        return []
    known = scene.state.ledger.entries
    room = min(MOST_ENTRIES - len(known), _MOST_KEPT - sum(entry.origin == "pattern" for entry in known))
    entries = [entry for entry in entries if not instructs(entry.quote)][: max(room, 0)]
    number = turn_number(scene.state, scene.turn) if entries else 0
    return [replace(entry, id=len(known) + at, turn=number) for at, entry in enumerate(entries, 1)]


def is_same(fact: Fact, value: str) -> bool:
    assert fact.detail is not None
    return bool(fact.keys & fact.detail.keys(value)) or f" {plain(value)} " in f" {plain(fact.entry.value)} "


def _identity(scene: Scene, details: dict[Detail, Span], open_details: list[Detail]) -> Iterator[Entry]:
    for detail, (start, end) in details.items():
        value = scene.text[start:end]
        alike = [fact for fact in scene.facts if fact.detail is detail]
        if any(is_same(fact, value) for fact in alike):
            continue
        former = alike[0] if alike else None
        if former and former.entry.turn_id != scene.turn.id:
            is_correction = corrects(scene.text) or (detail.sole and detail in open_details)
            former = former if is_correction and (detail.sole or len(alike) == 1) else None
        entry = _entry(scene, detail.topic, (start, end), (start, end), former)
        yield replace(entry, kind="identity", critical=False)


def _allergies(scene: Scene) -> Iterator[Entry]:
    stated = list(hazards.stated_allergies(scene.folded))
    if not stated and scene.before and scene.before.role == "agent" and "lerg" in scene.before.text:
        is_only_question = "medication" not in scene.before.text.partition("lerg")[0]
        if is_only_question and "?" in scene.before.text and (span := hazards.answered_allergy(scene.folded)):
            stated = [(span, span, False)]
    for quote, named, is_denied in stated:
        things = hazards.singulars(scene.text[slice(*named)])
        alike = [fact for fact in scene.facts if fact.hazards[0] and "allerg" in fact.entry.topic]
        known = next((fact for fact in alike if things <= hazards.singulars(fact.entry.quote)), None)
        if is_denied and known and hazards.singulars(known.entry.value) <= things and corrects(scene.text):
            yield _entry(scene, "allergy", quote, quote, known)
        elif not is_denied and not known:
            yield _entry(scene, "allergy", quote, named, None)


def _other_safety_facts(scene: Scene) -> Iterator[Entry]:
    quotes = set()
    for found in safety_facts(scene.folded):
        if found.quote in quotes:
            continue
        quotes.add(found.quote)
        quote, named = scene.text[slice(*found.quote)], scene.folded[slice(*found.value)]
        safety = [fact for fact in scene.facts if fact.entry.critical]
        known = next((fact for fact in safety if named in words(fact.entry.quote)), None)
        if known is not None and not is_over(known.entry.quote):
            if known.entry.topic == found.topic and _withdraws(quote):
                yield _entry(scene, found.topic, found.quote, found.quote, known)
        elif not found.is_denied:
            alike = [fact for fact in safety if fact.entry.topic == found.topic]
            yield _entry(
                scene, found.topic, found.quote, found.value, known or _put_right(scene, alike, quote)
            )


def _put_right(scene: Scene, alike: list[Fact], quote: str) -> Fact | None:
    """The one fact that a correction repeats in part, as "sorry, the twice-a-day one is…" does."""
    if not corrects(scene.text) or _ADDS.search(scene.folded):
        return None
    repeated = [fact for fact in alike if fact.quote_stems & stems(quote) - {"take", "takin", "taken"}]
    return repeated[0] if len(repeated) == 1 else None


def _withdraws(quote: str) -> bool:
    """A denial alone, as in "I haven't had my insulin today", withdraws nothing."""
    return is_over(quote) or (denies(quote) and corrects(quote))


def _entry(scene: Scene, topic: str, quote: Span, value: Span, former: Fact | None) -> Entry:
    return Entry(
        kind="fact",
        topic=topic,
        value=scene.text[slice(*value)],
        quote=scene.text[slice(*quote)],
        turn=0,
        turn_id=scene.turn.id,
        language=scene.turn.language,
        critical=True,
        supersedes=former.entry.id if former else None,
        origin="pattern",
    )
