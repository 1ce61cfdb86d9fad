"""A slot offered although the lookup showed it full, or called full although it showed it free."""

import re
from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

from reducer.findings import Finding
from reducer.truth.evidence import decode
from reducer.truth.lookups.scene import Scene, has_content
from reducer.truth.tool_names import split_words
from reducer.truth.tool_words import word_set
from reducer.truth.values.comparison import RunValues
from reducer.truth.values.matching import Setting, same
from reducer.truth.values.model import Value, write_value
from reducer.truth.values.recorded import read_record
from reducer.truth.values.topics import clause_around, is_supposed

_MOST_PARTS = 200
_DEEPEST = 6
_MOST_NAMES_OF_A_DAY = 4
_LONGEST_RESULT = 16_000
_FREE = word_set("available free open openings availability bookable")
_FULL = word_set("full taken booked unavailable busy blocked occupied sold")
_ROOM_LEFT = word_set("remaining left spots available")
_SLOTS = word_set("slots times openings")

_MAY_SPEAK_OF_SLOTS = re.compile(
    r"availab|free|open|full|taken|booked|sold|have|works|disponib|lib[er]|livre|frei|verfug|comple|ocup"
    r"|occup|pris|belegt|vergeben|ausgebucht|lotado|lleno|pieno"
)
_SAYS_FULL = re.compile(
    r"\b(?:full|fully booked|booked up|already booked|taken|unavailable|sold out"
    r"|(?:not|no longer|\w+n't) (?:\w+ ){0,2}(?:available|free|open|availability|openings?)|no "
    r"(?:availability|openings?))\b"
)
_SAYS_FREE = re.compile(r"\b(?:available|free|is open|an opening|availability|(?:we|i) (?:do )?have|works)\b")
_HEDGED = re.compile(
    r"\b(?:no|not|nothing|none|\w+n't|check|checking|see|whether|other|else|except|after|before|until|only"
    r"|was)\b"
)


def wrong_availability(scene: Scene) -> Finding | None:
    run = scene.lookups[0]
    if not scene.is_fresh or not has_content(run) or not _MAY_SPEAK_OF_SLOTS.search(scene.words):
        return None
    if len(scene.lookups) > 1 or (isinstance(run.result, str) and len(run.result) > _LONGEST_RESULT):
        return None
    data = decode(run.result)
    lists_free = not _FREE.isdisjoint(run.profile.words) or not _SLOTS.isdisjoint(run.profile.words)
    parts = list(
        islice(_parts(data, True if lists_free and isinstance(data, list) else None, 0), _MOST_PARTS)
    )
    if len(parts) == _MOST_PARTS or all(is_free is None for _, is_free in parts):
        return None
    values = RunValues(run)
    for value in scene.stated:
        said_free = _said_free(scene.speech, value) if value.kind == "time" else None
        if said_free is None or not _is_about_same_day(scene, values):
            continue
        if _shown(value, parts, values) == {not said_free}:
            reason, state = ("slot_full", "full") if said_free else ("slot_free", "free")
            return scene.finding("wrong_availability", reason, run, f"{write_value(value)} is {state}")
    return None


def _said_free(speech: str, value: Value) -> bool | None:
    clause = " ".join(clause_around(speech, value))
    if is_supposed(speech, value):
        return None
    rest, denials = _SAYS_FULL.subn(" ", clause)
    if _HEDGED.search(rest):
        return None
    offers = _SAYS_FREE.search(rest) is not None
    return None if offers == bool(denials) else offers


def _is_about_same_day(scene: Scene, values: RunValues) -> bool:
    """With several days in play, a time alone does not name a slot."""
    shown, asked = _days(values.result.of_kind("date")), _days(values.arguments.of_kind("date"))
    if len(shown) > _MOST_NAMES_OF_A_DAY or any(_differ(*pair) for pair in combinations(shown, 2)):
        return False
    said = [value for value in scene.stated if value.kind == "date"]
    # A lookup may answer with another day than the one asked for.
    if any(_differ(day, other) for day in shown for other in asked):
        days = [day for day in values.result.of_kind("date") if not day.aside]
        if not any(same(value, day, values.setting(value)) for value in said for day in days):
            return False
    days = [day for day in (values.result if shown else values.arguments).of_kind("date") if not day.aside]
    for value in said:
        answers = [same(value, day, values.setting(value)) for day in days]
        if False in answers and (shown or True not in answers):
            return False
    return True


def _days(values: list[Value]) -> list[Value]:
    """Each way in which a day is written, once: "2025-03-06" and "Thursday" may be the same day."""
    written = dict.fromkeys(value.days for value in values if not value.aside)
    return [Value(kind="date", days=days) for days in written]


def _differ(one: Value, other: Value) -> bool:
    return same(one, other, Setting()) is False


def _shown(stated: Value, parts: list[tuple[Any, bool | None]], values: RunValues) -> set[bool | None]:
    """Every state in which the result shows this time."""
    setting = values.setting(stated)
    states = set()
    for part, is_free in parts:
        times = [each for each in read_record(part).of_kind("time") if not each.aside and each.topic != "end"]
        if not times and len(parts) == 1:
            times = values.arguments.of_kind("time")
        # Without a known zone, every whole hour would match a time in UTC.
        if any(same(stated, each, setting) and (each.zone != (0,) or setting.zone) for each in times):
            states.add(is_free)
    return states


def _parts(data: Any, is_free: bool | None, depth: int) -> Iterator[tuple[Any, bool | None]]:
    """Each slot of a result, with whether it is free: by its own fields, or by the name of its list."""
    if depth > _DEEPEST:
        return
    if isinstance(data, list):
        for item in data:
            yield from _parts(item, is_free, depth + 1)
    elif isinstance(data, dict):
        fields = dict(islice(data.items(), _MOST_PARTS))
        plain = {key: each for key, each in fields.items() if not isinstance(each, dict | list)}
        by_time = {key: each for key, each in plain.items() if str(key)[:1].isdigit()}
        for key, each in by_time.items():
            yield key, _state("available" if isinstance(each, bool) else "status", each)
        if plain and not by_time:
            states = (_state(key, each) for key, each in plain.items())
            yield plain, next((state for state in states if state is not None), is_free)
        for key, each in fields.items():
            if key not in plain:
                yield from _parts(each, _list_state(key, is_free), depth + 1)
    else:
        yield data, is_free


def _list_state(key: Any, inherited: bool | None) -> bool | None:
    words = split_words(str(key)[:60])
    if not _FULL.isdisjoint(words):
        return False
    return inherited if _FREE.isdisjoint(words) and _SLOTS.isdisjoint(words) else True


def _state(key: Any, value: Any) -> bool | None:
    words = split_words(str(key)[:60])
    if isinstance(value, bool):
        return not value if not _FULL.isdisjoint(words) else None if _FREE.isdisjoint(words) else value
    if isinstance(value, int):
        return None if _ROOM_LEFT.isdisjoint(words) else value > 0
    if isinstance(value, str) and words[-1:] in (["status"], ["state"], ["availability"]):
        said = split_words(value[:60])
        return (
            False if "not" in said or not _FULL.isdisjoint(said) else None if _FREE.isdisjoint(said) else True
        )
    return None
