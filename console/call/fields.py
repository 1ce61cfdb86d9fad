"""A tool's arguments or result as a few names and values, for someone who does not read JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

_MOST_FIELDS = 8
_DEEPEST = 4
_LONGEST_NAME = 60
_LONGEST_VALUE = 240
_LONGEST_JSON = 6000
_WORD_BREAK = re.compile(r"_+|(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Fields:
    """A bare value has an empty name. `has_more` is said of `pairs`, and `is_cut` of `json`."""

    pairs: list[tuple[str, str]]
    has_more: bool
    json: str
    is_cut: bool


def fields_of(value: Any) -> Fields:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            # A lone surrogate, which JSON can escape, could not be sent in a page.
            value = json.loads(json.dumps(json.loads(value), ensure_ascii=False).encode(errors="replace"))
    pairs = [] if value in (None, {}, "") else list(islice(_pairs(value, ()), _MOST_FIELDS + 1))
    text = ""
    for piece in json.JSONEncoder(indent=2, ensure_ascii=False, default=str).iterencode(value):
        if len(text := text + piece) > _LONGEST_JSON:
            break
    return Fields(
        pairs[:_MOST_FIELDS], len(pairs) > _MOST_FIELDS, text[:_LONGEST_JSON], len(text) > _LONGEST_JSON
    )


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def _pairs(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if len(path) < _DEEPEST and isinstance(value, dict) and value:
        for name, each in value.items():
            yield from _pairs(each, (*path, _WORD_BREAK.sub(" ", str(name)).strip().lower()))
    elif len(path) < _DEEPEST and isinstance(value, list) and any(isinstance(x, dict | list) for x in value):
        for number, each in enumerate(value, 1):
            yield from _pairs(each, (*path, str(number)))
    else:
        name = shortened(" › ".join(path), _LONGEST_NAME)
        yield name[:1].upper() + name[1:], shortened(_in_words(value), _LONGEST_VALUE)


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if value in (None, "", [], {}):
        return "(empty)"
    if isinstance(value, list):
        return ", ".join(
            "…" if isinstance(each, list) else _in_words(each) for each in value[:_LONGEST_VALUE]
        )
    return "…" if isinstance(value, dict) else str(value)
