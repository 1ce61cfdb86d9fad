"""The part of a call's speech that shows why a search found it."""

from pydantic import BaseModel

from control_plane.calls.search.query import Search
from control_plane.calls.search.words import placed_words, words_in

_BEFORE = 50
_LENGTH = 170


class Passage(BaseModel):
    """An excerpt is a list of these, which join to plain text."""

    text: str
    is_match: bool = False


def excerpt_of(speech: str, search: Search) -> list[Passage]:
    """From the first of the turns that hold the most terms. `speech` has a line for each turn."""
    best, most = "", 0
    for line in speech.split("\n"):
        said = words_in(line)
        if (held := sum(any(term.places_in(said)) for term in search.terms)) > most:
            best, most = line, held
            if held == len(search.terms):
                break
    return _passages(best, _matches(best, search)) if most else []


def _matches(line: str, search: Search) -> list[tuple[int, int]]:
    words = list(placed_words(line))
    said = [word.folded for word in words]
    places = (place for term in search.terms for place in term.places_in(said))
    return sorted((words[place[0]].start, words[place[-1]].end) for place in places)


def _passages(line: str, matches: list[tuple[int, int]]) -> list[Passage]:
    first = matches[0][0]
    at = max(min(first - _BEFORE, len(line) - _LENGTH), 0)
    if at:
        at = line.find(" ", at, first) + 1 or at
    stop = at + _LENGTH
    if stop < len(line) and (space := line.rfind(" ", matches[0][1], stop)) > 0:
        stop = space
    pieces = [("…" if at else "", False)]
    for start, end in matches:
        if start < stop and end > at:
            pieces += [(line[at:start], False), (line[max(start, at) : min(end, stop)], True)]
            at = end
    pieces.append((line[at:stop] + ("…" if stop < len(line) else ""), False))
    return [Passage(text=text, is_match=is_match) for text, is_match in pieces if text]
