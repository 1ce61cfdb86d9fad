"""Comparing and quoting speech."""

import re
import unicodedata

_WORD = re.compile(r"[^\W_]+")
# Scripts that are written without spaces are compared character by character.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f])+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_SPEECH = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069<>\[\]{}|`\\]+")
_QUOTATION_MARKS = re.compile('["“”„‟«»＂]')
_STEM = 5

Span = tuple[int, int]


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(text.casefold())


def stems(text: str) -> set[str]:
    return {word[:_STEM] for word in words(text) if len(word) > 3}


def locate(part: str, text: str) -> Span | None:
    """Where the words of `part` stand in `text`, whole and in order."""
    wanted = ["".join(words(token)) for token in _TOKEN.findall(part)]
    tokens = list(_TOKEN.finditer(text))
    plain = f" {' '.join(''.join(words(token[0])) for token in tokens)} "
    at = plain.find(f" {' '.join(wanted)} ") if wanted else -1
    if at < 0:
        return None
    first = plain.count(" ", 0, at)
    return tokens[first].start(), tokens[first + len(wanted) - 1].end()


def quoted(text: str) -> str:
    """Speech on one line, in quotation marks that it cannot close, with nothing that looks like markup."""
    return '"' + _NOT_SPEECH.sub(" ", _QUOTATION_MARKS.sub("'", text)).strip() + '"'
