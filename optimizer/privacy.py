"""Whether a proposal carries a caller's personal details. A directive reaches every later caller's agent."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from adapters.payload import tool_arguments
from inference.common_words import COMMON_WORDS
from memory.fading.vocabulary import word_class
from oracle.gate.words import FAMILIAR, FORBIDDABLE, REPORTING, words_of
from reducer.state import CallState
from reducer.truth.tool_words import word_set

_WORDS_THAT_MAKE_A_QUOTATION = 7
_SPOKEN_DIGITS_THAT_MAKE_A_NUMBER = 4
_WORDS_THAT_SHOW_GERMAN = 3

_SHAPES = {
    "an email or web address": re.compile(r"[\w.+-]+@[\w-]+\.\w+|https?://\S+|\bwww\.\S+"),
    "a long number or a date": re.compile(r"\d(?:[ ().\-/]{0,2}\d){4,}"),
    "a street address": re.compile(
        r"\b\d+[a-z]? (?:(?:[A-Z]\w+ ){1,3}(?:St|Street|Rd|Road|Ave|Avenue|Lane|Drive|Way|Court|Boulevard)"
        r"|(?:[a-z]+ ){1,2}(?:street|road|avenue|lane|boulevard))\b"
    ),
}
# The critic is shown scores to four places, and a rationale quotes them.
_SCORE = re.compile(r"(?<![\d.])[01]\.\d{1,4}(?!\.?\d)")
# "30s", "10am", "2nd" and a status such as "503" are nobody's.
_QUANTITY = re.compile(r"\d{1,3}(?:[ap]m|st|nd|rd|th|m?s|secs?|mins?|h|hrs?|x)?")
# Any word has a capital at the start of a sentence. There a name is known by what follows it.
_CAPITALISED = re.compile(
    r"(?:(?<=[\w,] )|(?<=\b(?:Mr|Ms|Dr)\. )|(?<=\bMrs\. ))[^\W\d_]{2,}"
    rf"|\b[^\W\d_]{{2,}}(?=['’]s\b| (?:{'|'.join(sorted(REPORTING))}|called|calls|and)\b)"
)
_INTRODUCED = re.compile(
    r"\b(?:(?:sur)?name is|mr|mrs|ms|me llamo|mi chiamo|je m appelle|ich heisse|nombre es|nome e|name ist)"
    r" (?=(\w+)(?: (\w+))?)"
)
_NAME_FIELD = re.compile(
    r"(?:(?:first|last|full|given|family|sur|patient|customer|caller|guest|client|contact)[_ -]?)+name"
    r"|patient|customer|caller|guest|client",
    re.IGNORECASE,
)
_MEDICAL = ("drug", "condition", "allergen", "aid")
_EVERYDAY = FAMILIAR.union(
    FORBIDDABLE,
    *COMMON_WORDS.values(),
    word_set("""
    january february march april may june july august september october november december will mark bill
    ai ok okay id sms pm mr mrs ms miss dr street road account reference important ridiculous getting taking
    spelled spelt under"""),
)


def personal_detail(text: str, calls: Iterable[CallState], operators_words: str) -> str | None:
    """The kind of detail that is found, and never the detail itself. What the operator wrote is not one."""
    for kind, shape in _SHAPES.items():
        if any(found not in operators_words for found in shape.findall(_SCORE.sub("#", text))):
            return kind
    words = words_of(text)
    theirs = f" {' '.join(words_of(operators_words))} "
    unusual = set(words) - _EVERYDAY - set(theirs.split())
    proper = unusual & _written_as_names(text)
    runs = [run for run in _telling_runs(words) if run not in theirs]
    for call in calls:
        callers = [turn.text for turn in call.turns.values() if turn.role == "caller"]
        tools = [value for run in call.runs.values() for _, value in _fields([run.arguments, run.result])]
        heard = unusual.intersection(words_of(" ".join([*callers, *tools])))
        spoken = words_of(" ".join(turn.text for turn in call.turns.values()))
        if proper.intersection([*heard, *spoken]) or unusual & _given_as_names(call):
            return "a name from a call"
        if any(any(map(str.isdigit, word)) and not _QUANTITY.fullmatch(word) for word in heard):
            return "a number or a code from a call"
        if any(word_class(word) in _MEDICAL for word in heard):
            return "a medical detail from a call"
        said = [f" {' '.join(words_of(each))} " for each in callers]
        if any(run in each for run in runs for each in said):
            return "a caller's own words"
    return None


def _telling_runs(words: list[str]) -> Iterator[str]:
    """Runs of words that would not be in both a directive and a call by chance."""
    for start in range(len(words)):
        quoted = words[start : start + _WORDS_THAT_MAKE_A_QUOTATION]
        spoken = quoted[:_SPOKEN_DIGITS_THAT_MAKE_A_NUMBER]
        if sum(word == "one" or word_class(word) == "number" for word in spoken) == len(spoken) > 3:
            yield f" {' '.join(spoken)} "
        elif len(quoted) == _WORDS_THAT_MAKE_A_QUOTATION and not _EVERYDAY.issuperset(quoted):
            yield f" {' '.join(quoted)} "


def _written_as_names(text: str) -> set[str]:
    """A model gives a name its capital, however the call spelt it. In German every noun has one."""
    if len(COMMON_WORDS["de"].intersection(text.lower().split())) >= _WORDS_THAT_SHOW_GERMAN:
        return set()
    found = _CAPITALISED.finditer(text)
    return set(words_of(" ".join(each[0] for each in found if each[0].istitle() or _owns(each))))


def _owns(word: re.Match[str]) -> bool:
    """As in "TRASK's". Other words in capitals are emphasis."""
    return word[0].isupper() and word.string.startswith(("'s", "’s"), word.end())


def _given_as_names(call: CallState) -> set[str]:
    """Words that can only be a person's name here, and so are refused in any spelling."""
    found = [
        word
        for entry in call.ledger.entries
        if entry.kind == "identity"
        for word in entry.value.split()
        if word.istitle()
    ]
    for turn in call.turns.values():
        for first, second in _INTRODUCED.findall(" ".join(words_of(turn.text))):
            found += [] if first in _EVERYDAY else [first, second]
    for run in call.runs.values():
        found += [value for key, value in _fields([run.arguments, run.result]) if _NAME_FIELD.fullmatch(key)]
    return set(words_of(" ".join(found)))


def _fields(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        value = tool_arguments(value)
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _fields(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, key)
    elif value is not None:
        yield key, str(value)
