"""Street addresses, with the flat, town and postcode that follow them."""

import re
from collections.abc import Iterator

from reducer.redaction.cues import UNIT_AFTER
from reducer.redaction.number_words import VALUES
from reducer.redaction.personal.masks import Found
from reducer.redaction.personal.numbers import keys_of
from reducer.redaction.personal.passage import Passage, Word
from reducer.redaction.personal.words import EVERYDAY, HESITATIONS, LEAD_INS, PARTICLES
from reducer.truth.tool_words import word_set

_STREETS = word_set("""
    street avenue ave road rd boulevard blvd parkway pkwy terrace crescent highway hwy""")
# These are other words too, and need a capital or talk of an address.
_MAYBE_STREETS = word_set("""
    st drive dr lane ln way court ct place pl close circle square trail grove gardens row plaza loop""")
_STREETS_BEFORE = word_set("""
    calle avenida paseo carrera camino carretera plaza via viale piazza corso vicolo rue avenue boulevard
    chemin allee impasse quai rua travessa praca alameda estrada""")
_GERMAN = re.compile(r"(?:[a-z]{2,30}(?:strass?e|str|weg|platz|gasse|allee|damm|ufer)|strass?e)")
_IN_A_NAME = (
    PARTICLES | HESITATIONS | {"new", "old", "first", "second", "doctor", "des", "los", "las", "numero"}
)
_UNITS = word_set("""
    minute minutes hour hours mile miles block blocks km day days""")
_HOUSE = re.compile(r"\d{1,6}[a-z]?")
_FLAT = re.compile(
    r"(?: (?:[ns][ew]|north|south|east|west)\b)?"
    r"(?:\.?,? (?:(?:apt|apartment|suite|ste|unit|flat|floor|piso|apto)\.? ?#?"
    r"|#) ?(?:number )?[a-z\d-]{1,8}\b)?"
)
_TOWN_AND_POSTCODE = re.compile(
    r"\.?,?(?: [^\W\d]{2,20},?){0,4} (?:\d{5}(?:-\d{3,4})?|[a-z]{1,2}\d[a-z\d]? \d[a-z]{2})\b(?![.,:]\d)"
)
_STATE_AND_ZIP = re.compile(r"(?<=[a-z], [A-Z]{2} )\d{5}(?:-\d{4})?\b")
_BOX = re.compile(r"\bp\.? ?o\.? box \d{1,6}")
_MOST_WORDS = 4
_MOST_NUMBER_WORDS = 6


def find_addresses(passage: Passage) -> Iterator[Found]:
    for index, word in enumerate(passage.words):
        span = None
        if word.text in _STREETS or word.text in _MAYBE_STREETS:
            span = _ending_at(passage, index)
        if span is None and (word.text in _STREETS_BEFORE or _GERMAN.fullmatch(word.text)):
            span = _beginning_at(passage, index)
        if span is not None:
            yield from _with_the_rest(passage, *span)
    if passage.has_numbers:
        yield from _answers(passage)
        for found in (*_STATE_AND_ZIP.finditer(passage.text), *_BOX.finditer(passage.folded)):
            yield Found(*found.span(), "address", keys_of(found[0]))


def _is_expected(passage: Passage, offset: int) -> bool:
    labels = (label for label, _ in passage.labels_before(offset))
    return "address" in passage.context.asked or "address" in labels


def _is_number(word: Word) -> bool:
    return (word.text in VALUES and word.text != "um") or _HOUSE.fullmatch(word.text) is not None


def _may_name_a_street(word: Word) -> bool:
    return word.text in _IN_A_NAME or not (
        word.text in EVERYDAY or word.text in _UNITS or word.text[0] == "\0"
    )


def _follows(passage: Passage, index: int) -> bool:
    before = passage.words[index - 1].text
    is_initial = len(before) <= 2 and before.isalpha()
    return passage.gap_before(index) in (" ", "-", ", ", *([". "] if is_initial else []))


def _number_before(passage: Passage, index: int) -> int:
    first = index
    while first > max(0, index - _MOST_NUMBER_WORDS) and _follows(passage, first):
        word = passage.words[first - 1]
        if word.masks != "address" and (not _is_number(word) or passage.folded.endswith(":", 0, word.start)):
            break
        first -= 1
        if word.text[0].isdecimal() and len(word.text) > 1:
            break
    return first


def _ending_at(passage: Passage, last: int) -> tuple[int, int] | None:
    """As in "221 Baker Street"."""
    words, named = passage.words, last
    while named > max(0, last - _MOST_WORDS) and _follows(passage, named):
        if _is_number(words[named - 1]) or not _may_name_a_street(words[named - 1]):
            break
        named -= 1
    first = _number_before(passage, named)
    is_expected = _is_expected(passage, words[first].start) or words[first].masks == "address"
    is_plain = words[last].text in _STREETS or passage.is_capitalised(words[last])
    if first < named < last and (is_plain or is_expected):
        return words[first].start, words[last].end
    if first < last and is_expected and is_plain:
        return words[first].start, words[last].end
    return None


def _beginning_at(passage: Passage, index: int) -> tuple[int, int] | None:
    """As in "calle Mayor 5", "12 rue de la Paix" and "Hauptstraße 5"."""
    words, last = passage.words, index
    while last + 1 < min(len(words), index + _MOST_WORDS + 2) and _may_name_a_street(words[last + 1]):
        if _is_number(words[last + 1]) or passage.gap_before(last + 1) not in (" ", "-", ". "):
            break
        last += 1
    named, first = last, _number_before(passage, index)
    while last + 1 < min(len(words), named + _MOST_NUMBER_WORDS) and _is_number(words[last + 1]):
        if passage.gap_before(last + 1) not in (" ", ", ", ". "):
            break
        last += 1
    is_german = words[index].text not in _STREETS_BEFORE
    has_number = last > named or first < index
    is_expected = _is_expected(passage, words[index].start)
    if is_german:
        is_address = named == index < last
        first -= first == index > 0 and words[index].text.startswith("stras")
    elif words[index].text in ("via", "plaza", "corso", "camino"):
        is_address = index < named < last and (is_expected or passage.is_capitalised(words[index]))
    else:
        is_address = index < named and (has_number or is_expected)
    return (words[first].start, words[last].end) if is_address else None


def _answers(passage: Passage) -> Iterator[Found]:
    """A number and the words after it, where an address was asked for: "90 Broadway"."""
    words = passage.words
    openings = [passage.index_at(end) for label, _, end in passage.labels if label == "address"]
    for first in [*openings, *([0] if "address" in passage.context.asked else [])]:
        limit = min(len(words), first + _MOST_NUMBER_WORDS)
        while first < limit and (words[first].text in LEAD_INS or words[first].text in ("at", "number")):
            first += 1
        last = first
        while last < min(len(words), first + _MOST_NUMBER_WORDS) and _is_number(words[last]):
            last += 1
        named = last
        while first < last < min(len(words), named + _MOST_WORDS) and _may_name_a_street(words[last]):
            if passage.gap_before(last) != " ":
                break
            last += 1
        is_other = named > first and (
            words[first].text == "one" or UNIT_AFTER.match(passage.folded, words[named - 1].end)
        )
        if is_other and not (last > named and passage.is_capitalised(words[named])):
            continue
        if last > named or (first < last == len(words) and passage.context.growing):
            yield from _with_the_rest(passage, words[first].start, words[last - 1].end)


def _with_the_rest(passage: Passage, start: int, end: int) -> Iterator[Found]:
    flat = _FLAT.match(passage.folded, end)
    end = flat.end() if flat else end
    town = _TOWN_AND_POSTCODE.match(passage.folded, end)
    if town and EVERYDAY.isdisjoint(set(re.findall(r"[a-z]{3,}", town[0])) - _IN_A_NAME):
        yield Found(start, town.end(), "address", keys_of(town[0]))
    else:
        yield Found(start, end, "address")
