"""People's names, where the call marks them as names, and wherever they come up afterwards."""

import re
from collections.abc import Iterator, Set

from reducer.redaction.months import MONTHS
from reducer.redaction.personal.labels import SOMEONES
from reducer.redaction.personal.masks import Found
from reducer.redaction.personal.passage import Passage, Word
from reducer.redaction.personal.words import (
    ALSO_WORDS,
    BUSINESSES,
    EVERYDAY,
    HESITATIONS,
    LEAD_INS,
    PARTICLES,
    TITLES,
)

_WHOSE = rf"(?:my|his|her|your|first|last|full|middle|family|maiden|patient|customer|caller|{SOMEONES})"
_SURE = (
    rf"(?:{_WHOSE} name|surname)(?:'s|,? (?:is|was|as)|[\"']? ?[:=])|(?:under|in) the name(?: of)?"
    r"|mr|mrs|mister|me llamo|(?:mi nombre|apellido) es|a nombre de|mi chiamo|(?:mio nome|cognome) e"
    r"|je m'appelle|mon (?:pre)?nom est|au nom de|ich heiss?e|mein (?:vor|nach)?name ist|meu nome e|me chamo"
)
# After these, only a word with a capital is a name.
_LIKELY = (
    rf"{'|'.join(sorted(TITLES))}|this is|i'm|i am|(?:speak|talk)(?:ing)? (?:with|to)|calling for"
    r"|is(?= [a-z]+(?: [a-z]+)? there\?)|(?:patient|passenger|name)[\"']? ?[:=]"
    r"|(?:my|your|his|her) (?:son|daughter|wife|husband|mother|father|partner|child|brother|sister)(?: is)?"
    r"|(?:hi|hello|hey)(?:,? it's)?|thank you|thanks|dear|good (?:morning|afternoon|evening)"
    r"|soy|le habla|gracias|sono|grazie|je suis|merci|ich bin|hier (?:ist|spricht)|sou [oa]|aqui e [oa]"
)
# And after this, only two such words.
_POSSIBLE = r"(?:^|(?<=[.!?] ))it's"
_INTRODUCTION = re.compile(rf"(?<![a-z])(?:(?P<sure>{_SURE})|{_LIKELY}|(?P<possible>{_POSSIBLE}))(?![a-z'])")
_OPENING_GAP = re.compile(r"[ ,.:\"'*]{0,5}")
_SPELLING = re.compile(r"\bspel[lt]|deletre|\bepel|buchstabier|soletr")
_MOST_WORDS = 4
_MOST_WORDS_WITHOUT_CAPITALS = 3
_LONGEST_LEAD_IN = 8
_LONGEST_ANSWER = 16
_FEWEST_LETTERS_SPELLED = 3


def find_names(passage: Passage, spared: Set[str]) -> Iterator[Found]:
    """Each word is masked by itself, so that a first name alone can be matched with the whole name."""
    words = passage.words
    named: set[int] = set()
    for cue in _INTRODUCTION.finditer(passage.spaced):
        first = passage.index_at(cue.end())
        gap = passage.spaced[cue.end() : words[first].start] if first < len(words) else "?"
        is_title = cue[0] in TITLES
        if _OPENING_GAP.fullmatch(gap) and (is_title or "." not in gap):
            name = _name_at(passage, first, HESITATIONS | TITLES, spared, is_sure=bool(cue["sure"]))
            named.update(name if len(name) > 1 or not cue["possible"] else ())
    is_asked = "name" in passage.context.asked
    if is_asked:
        named.update(_name_at(passage, 0, LEAD_INS | TITLES, spared, is_sure=True))
        # It may come second in the answer: "March 4th 1961, Ada Okafor".
        later = (
            _name_at(passage, at, PARTICLES, spared, is_sure=False)
            for at in range(len(words))[:_LONGEST_ANSWER]
        )
        named.update(() if named else next((name for name in later if len(name) > 1), ()))
    for index in sorted(named):
        yield Found(words[index].start, words[index].end, "name", keys_of(words[index].text))
    for index, word in enumerate(words):
        if index in named or word.text in spared:
            continue
        if _is_repeat(passage, index, named) or _goes_on(passage, index):
            named.add(index)
            yield Found(word.start, word.end, "name")
    is_spelling = (
        is_asked or bool(named) or "name" in passage.context.begun or _SPELLING.search(passage.folded)
    )
    for start, end, letters in _spelled(passage):
        if is_spelling or passage.known(letters) == "name":
            yield Found(start, end, "name", keys_of(letters))


def keys_of(word: str) -> tuple[str, ...]:
    return (word,) if len(word) > 1 and word.replace("'", "").isalpha() and word not in EVERYDAY else ()


def _name_at(
    passage: Passage, first: int, lead_ins: Set[str], spared: Set[str], *, is_sure: bool
) -> list[int]:
    words = passage.words
    limit = min(len(words), first + _LONGEST_LEAD_IN)
    while first < limit and words[first].text in lead_ins and not _is_will(passage, first):
        first += 1
    if first == len(words):
        return []
    has_capital = passage.is_capitalised(words[first]) or (words[first].masks == "name" and passage.is_cased)
    if not has_capital and (not is_sure or (passage.is_cased and len(words) - first > _MOST_WORDS)):
        return []
    needs_capitals = has_capital and (
        passage.is_cased or not is_sure or len(words) > _MOST_WORDS_WITHOUT_CAPITALS
    )
    found: list[int] = []
    for index in range(first, min(len(words), first + 2 * _MOST_WORDS)):
        word = words[index]
        if index > first and not _is_one_name(passage, index):
            break
        if word.text in BUSINESSES:
            return []
        if (
            word.masks == "name"
            or _goes_on(passage, index)
            or (index > first and word.text in PARTICLES | HESITATIONS)
        ):
            continue
        if not _may_be_a_name(passage, index, spared) or (
            needs_capitals and not passage.is_capitalised(word)
        ):
            break
        found.append(index)
    return found[: _MOST_WORDS if needs_capitals else _MOST_WORDS_WITHOUT_CAPITALS]


def _is_one_name(passage: Passage, index: int) -> bool:
    gap, before = passage.gap_before(index), passage.words[index - 1].text
    is_pause = gap == ", " and HESITATIONS.intersection((before, passage.words[index].text))
    return gap in ("", " ", "-") or bool(is_pause) or (gap == ". " and len(before) == 1)


def _is_will(passage: Passage, index: int) -> bool:
    word = passage.words[index]
    following = passage.words[index + 1].text if index + 1 < len(passage.words) else ""
    return word.text == "will" and passage.is_capitalised(word) and following not in EVERYDAY


def _may_be_a_name(passage: Passage, index: int, spared: Set[str]) -> bool:
    word = passage.words[index]
    if not word.text.replace("'", "").isalpha() or word.text in spared or _is_month(passage, index):
        return False
    if word.text in EVERYDAY:
        # A surname such as Day or Good, after a first name.
        is_inner = (
            index > 0 and passage.gap_before(index) == " " and passage.words[index - 1].text not in EVERYDAY
        )
        is_title_case = passage.text[word.start : word.end].istitle() and word.text[:2] not in ("i", "i'")
        return _is_will(passage, index) or (is_inner and is_title_case)
    return True


def _is_month(passage: Passage, index: int) -> bool:
    if passage.words[index].text not in MONTHS:
        return False
    near = passage.words[max(0, index - 1) : index + 2]
    is_in_a_date = any(
        word.text[0].isdecimal() or word.text in ("of", "in", "de", "the", "i", "on") for word in near
    )
    return is_in_a_date or _is_before_a_day(passage.words[index + 1 : index + 2])


def _is_before_a_day(following: list[Word]) -> bool:
    return any(
        word.text.endswith(("th", "first", "second", "third", "twenty", "thirty")) for word in following
    )


def _is_repeat(passage: Passage, index: int, named: Set[int]) -> bool:
    word = passage.words[index]
    if word.text in EVERYDAY or passage.known(word.text) != "name":
        return False
    if word.text not in ALSO_WORDS:
        return True
    following = passage.words[index + 1 : index + 2]
    if index - 1 in named or any(passage.known(each.text) == "name" for each in following):
        return True
    return passage.is_capitalised(word) and not _is_month(passage, index)


def _goes_on(passage: Passage, index: int) -> bool:
    """The rest of a word whose beginning is masked."""
    return index > 0 and passage.words[index - 1].masks == "name" and not passage.gap_before(index)


def _spelled(passage: Passage) -> Iterator[tuple[int, int, str]]:
    letters: list[Word] = []
    for index, word in enumerate([*passage.words, Word(0, 0, "")]):
        is_letter = len(word.text) == 1 and word.text.isalpha()
        if letters and not (is_letter and passage.gap_before(index) in (" ", "-", ", ", ". ", ".")):
            if len(letters) >= _FEWEST_LETTERS_SPELLED:
                yield letters[0].start, letters[-1].end, "".join(each.text for each in letters)
            letters = []
        if is_letter and not passage.folded.endswith("'", 0, word.start):
            letters.append(word)
