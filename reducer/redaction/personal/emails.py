"""E-mail addresses, written or spoken."""

import re
from collections.abc import Iterator

from reducer.redaction.number_words import VALUES
from reducer.redaction.personal.masks import Found
from reducer.redaction.personal.passage import Passage
from reducer.redaction.personal.words import EVERYDAY, LEAD_INS
from reducer.truth.tool_words import word_set

_SIGNS = word_set("""
    dot period underscore dash hyphen punto guion bajo trattino point tiret punkt unterstrich bindestrich
    ponto traco""")
_AT = frozenset({"at", "arroba", "chiocciola", "arobase"})
_DOT = r"(?:\.|,? (?:dot|punto|point|punkt|ponto) )"
_ENDINGS = "com|org|net|edu|gov|io|co|uk|us|ca|au|es|it|fr|de|pt|br|mx|eu|ch|info|me|ie|nl|be|biz|health"
_PROVIDERS = "g ?mail|hotmail|outlook|yahoo|icloud|aol|proton(?:mail)?|gmx|libero"
_WRITTEN = re.compile(r"(?<![\w.+%-])[\w.+%-]{1,80} ?@ ?[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}")
_DOMAIN = re.compile(
    rf"(?<![a-z])(?:{'|'.join(_AT)}),?(?:(?: [a-z\d-]{{1,30}}(?:\.[a-z\d-]{{1,30}}){{0,2}}?){{0,8}}?"
    rf"(?:{_DOT}(?:{_ENDINGS})(?![a-z])){{1,3}}| (?:{_PROVIDERS})(?![a-z]))"
)
_PROVIDER = re.compile(_PROVIDERS)
_REST = re.compile(rf"(?:[\w@+-]|\.\w|{_DOT}\w| (?:{'|'.join(_AT)}|underscore|dash) \w){{1,120}}")
_MOST_WORDS = 40
_MOST_PLAIN_WORDS = 2


def find_emails(passage: Passage) -> Iterator[Found]:
    folded = passage.folded
    for written in _WRITTEN.finditer(folded) if "@" in folded else ():
        if " " not in written[0] or re.search(r"\.[a-z]{2}", written[0].partition("@")[2]):
            yield Found(*written.span(), "email")
    for domain in _DOMAIN.finditer(folded):
        first = _first_word(passage, at := passage.index_at(domain.start()))
        start = passage.words[first].start
        is_meant = _is_expected(passage, start) or "email" in passage.context.begun
        said = {word.text for word in passage.words[first : at + 1]}
        is_addressed = first > 0 and passage.words[first - 1].text in ("to", "is", "it's")
        # "Book at example.com" is none.
        is_plain = is_addressed or said & _SIGNS or "at" not in said or _PROVIDER.search(domain[0])
        if is_meant or (first < at and is_plain):
            yield Found(start, domain.end(), "email")
    for word in passage.words:
        rest = _REST.match(folded, word.end) if word.masks == "email" else None
        if rest and (passage.context.growing or not folded.startswith(" at ", word.end)):
            yield Found(word.start, rest.end(), "email")
    yield from _beginning(passage)


def _is_expected(passage: Passage, offset: int) -> bool:
    return "email" in passage.context.asked or passage.label_before(offset) == "email"


def _first_word(passage: Passage, after: int) -> int:
    """Where the part before the "at" begins."""
    first, plain = after, 0
    while first > max(0, after - _MOST_WORDS):
        word = passage.words[first - 1]
        gap = passage.gap_before(first) if first < len(passage.words) else " "
        is_attached = gap in (".", "_", "-") or (first < after and passage.words[first].text in _SIGNS)
        is_spelled = len(word.text) == 1 or word.text.isdecimal() or word.text in VALUES
        if (
            gap.strip(" ,._-")
            or (word.text[0] == "\0" and word.masks != "name")
            or (gap in (". ", ", ") and first < after and len(word.text) > 1)
        ):
            break
        if not (is_attached or is_spelled or word.text in _SIGNS):
            plain += 1
            if word.text in EVERYDAY or word.text == "mail" or plain > _MOST_PLAIN_WORDS:
                break
        first -= 1
    return first


def _beginning(passage: Passage) -> Iterator[Found]:
    """An address that the text ends in the middle of, where one is expected."""
    words = passage.words
    if not words or not _is_expected(passage, words[-1].start):
        return
    first = _first_word(passage, last := len(words) - (words[-1].text in _AT))
    if first == last:
        return
    lead_in = [word.text for word in words[max(0, first - 2) : first]]
    is_answer = not lead_in or lead_in[-1] in LEAD_INS
    has_sign = any(word.text in _SIGNS for word in words[first:]) or last < len(words)
    if is_answer and (has_sign or passage.context.growing):
        yield Found(words[first].start, words[-1].end, "email")
