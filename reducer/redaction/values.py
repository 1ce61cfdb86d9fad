"""Masking JSON values, where a key can say what its value is."""

import json
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from reducer.redaction.cards import LONGEST, SHORTEST, is_card
from reducer.redaction.cues import CARD_MASK, CODE_MASK, PIECE_MASK, Topic
from reducer.redaction.text import Setting, mask

_PLAIN = Setting()
_BLUNT = Setting(blunt=True)
_MASKS = (CARD_MASK, PIECE_MASK, CODE_MASK)
_DEEPEST_QUOTING = 4
_LONGEST_USUAL_KEY = 40
_LEAST_CARD = 4 * 10 ** (SHORTEST - 1)

_NOT_LETTERS = re.compile(r"[^a-z]+")
_CARD = r"(?:credit|debit|payment|bank|customer|new)?card|cc"
_KEY = re.compile(
    rf"(?P<number>(?:{_CARD})(?:number|num|no|digits)(?:part|chunk)?|pan|primaryaccountnumber)"
    rf"|(?P<code>(?:{_CARD})?(?:cvv|cvc|cvn|csc|securitycode)|cardcode|cardverification(?:code|value))"
    rf"|(?P<card>(?:{_CARD})s?(?:details|info)?)"
    r"|(?P<digits>digits?|dtmf|number|code|part|chunk)"
    r"|(?P<call_id>(?:tool|function)?(?:call|use)id)"
)
_NOT_SPEECH = re.compile(r"(?:^|_)(?:id|at)$|[a-z](?:Id|ID|At)$|(?i:url|time|timestamp|model|version)$")


def redact_text(text: str) -> str:
    return _string(text, _PLAIN, 0)


def redact_value(value: Any, *, blunt: bool = False) -> Any:
    """Any JSON value, as the same object if it holds no card. `blunt` masks short runs of digits as well."""
    return _value(value, _BLUNT if blunt else _PLAIN, "none", 0)


def redact_in_topic(value: Any, topic: Topic) -> Any:
    """A tool's arguments or result. The topic reaches only keys such as `digits`."""
    return _value(value, _PLAIN, topic, 0)


def _value(value: Any, setting: Setting, around: Topic, quoting: int) -> Any:
    if isinstance(value, str):
        is_one_word = setting is _PLAIN and len(value) < SHORTEST and value.isalpha()
        return value if is_one_word else _string(value, setting, quoting, around)
    if isinstance(value, dict):
        return _object(value, setting, around, quoting)
    if isinstance(value, list | tuple):
        if _is_card_in_parts(value):
            return [CARD_MASK]
        items = [_value(item, setting, around, quoting) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items
    if type(value) not in (int, float):
        return value
    least = _LEAST_CARD if setting.topic == "none" else 0
    if not least <= abs(value) < 10**LONGEST or value != int(value):
        return value
    digits = str(abs(int(value)))
    masked = mask(digits, replace(setting, blunt=False))
    return value if masked is digits else masked


class _Key(NamedTuple):
    """`masked` is None where the key itself holds no card. `role` is a group of `_KEY`."""

    masked: str | None
    letters: str
    role: str | None


def _read_key(key: str) -> _Key:
    masked = mask(key, _PLAIN)
    letters = _NOT_LETTERS.sub("", masked.lower())
    found = None if masked.startswith(_MASKS) else _KEY.fullmatch(letters)
    return _Key(None if masked is key else masked, letters, found and found.lastgroup)


# Every message of a platform has the same few keys.
_read_usual_key = lru_cache(maxsize=2048)(_read_key)


def _object(value: dict[Any, Any], setting: Setting, around: Topic, quoting: int) -> dict[Any, Any]:
    result: dict[Any, Any] = {}
    changed = False
    for key, item in value.items():
        if isinstance(key, str):
            read = _read_usual_key(key) if len(key) <= _LONGEST_USUAL_KEY else _read_key(key)
            new_key = read.masked or key
            if read.role or setting.blunt:
                new_item = _entry(new_key, read, item, setting, around, quoting)
            else:
                new_item = item and _value(item, _PLAIN, around, quoting)
        else:
            new_key, new_item = _value(key, _PLAIN, around, quoting), _value(item, setting, around, quoting)
        if new_key is not key and (new_key in result or new_key in value):
            new_key = f"{new_key} #{len(result) + 1}"
        result[new_key] = new_item
        changed = changed or new_key is not key or new_item is not item
    return result if changed else value


def _entry(key: str, read: _Key, item: Any, setting: Setting, around: Topic, quoting: int) -> Any:
    topic: Topic = "none"
    match read.role:
        case "call_id" if isinstance(item, str | int):
            return item
        case "number":
            topic = "number"
        case "code":
            topic = "code"
        case "card":
            topic = around = "card"
        case "digits" if read.letters == "code":
            topic = "code" if around == "code" or setting.topic == "card" else "none"
        case "digits" if read.letters == "number":
            topic = "number" if setting.topic == "card" else "none"
        case "digits":
            topic = "number" if setting.blunt or setting.topic == "card" else around
    blunt = setting.blunt and not (isinstance(item, str) and _NOT_SPEECH.search(key))
    inner = (_BLUNT if blunt else _PLAIN) if topic == "none" else Setting(topic, blunt=blunt)
    return _value(item, inner, around, quoting)


def _is_card_in_parts(items: list[Any] | tuple[Any, ...]) -> bool:
    if not 2 <= len(items) <= LONGEST:
        return False
    parts = [str(item) if type(item) is int and 0 <= item < 10**8 else item for item in items]
    if not all(isinstance(part, str) and part.isascii() and part.isdigit() for part in parts):
        return False
    return len(parts[0]) in (1, 4, 8) and is_card("".join(parts))


def _string(text: str, setting: Setting, quoting: int, around: Topic = "none") -> str:
    """JSON in a string is masked as JSON, so that it still parses."""
    if quoting < _DEEPEST_QUOTING and text.lstrip().startswith(("{", "[", '"')):
        try:
            parsed = _decode(text)
            masked = _value(parsed, setting, around, quoting + 1)
            return text if masked is parsed else dumps(masked)
        except (ValueError, RecursionError):
            pass
    return mask(text, setting)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        raise ValueError("a repeated key would hide a value")
    return result


_decode = json.JSONDecoder(object_pairs_hook=without_repeats).decode


def dumps(value: Any) -> str:
    """A lone surrogate goes back to being an escape, since it cannot be stored."""
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
