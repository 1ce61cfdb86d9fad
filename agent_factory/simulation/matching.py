"""When words or a tool's arguments count as those that a scenario names."""

import json
import re
import unicodedata
from typing import Any

_PLAIN_MARKS = str.maketrans("‘’ʼ“”‐‑–—", "'''\"\"----")


def has_phrase(text: str, phrase: str) -> bool:
    """As whole words, whatever the case and spacing. Scripts with no spaces have no word's edge to find."""
    phrase = _folded(phrase)
    before = r"(?<!\w)" if _has_edges(phrase[:1]) else ""
    after = r"(?!\w)" if _has_edges(phrase[-1:]) else ""
    return re.search(before + re.escape(phrase) + after, _folded(text)) is not None


def holds(given: Any, wanted: Any) -> bool:
    """An object may have more fields than are wanted. A number equals the text that spells it."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(holds(given.get(name), each) for name, each in wanted.items())
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(holds, given, wanted))
    return not isinstance(given, dict | list) and _folded(as_text(given)) == _folded(as_text(wanted))


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN_MARKS).split())


def _has_edges(character: str) -> bool:
    return character.isdigit() or character.upper() != character
