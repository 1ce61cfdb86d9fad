"""Comparing and quoting speech."""

import re
import unicodedata

_WORD = re.compile(r"[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_SPEECH = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069<>\[\]{}|`\\]+")
_QUOTATION_MARKS = re.compile('["“”„‟«»＂]')


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(text.casefold())


def quoted(text: str) -> str:
    """Speech on one line, in quotation marks that it cannot close, and with nothing that looks like markup."""
    return '"' + _NOT_SPEECH.sub(" ", _QUOTATION_MARKS.sub("'", text)).strip() + '"'
