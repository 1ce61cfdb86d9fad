"""Splitting text into JSON records, however they are laid out, and finding the next one after a bad one."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from adapters.base import Malformed
from adapters.files.chat import is_message
from adapters.files.results import MAX_RECORD_CHARACTERS
from adapters.files.text import Text
from adapters.payload import MAX_NESTING, decode_json

PAGE_KEYS = ("data", "calls", "results", "items", "conversations", "records")

_BETWEEN = " \t\n,\x1e\x1a\xa0"
_FIRST_WINDOW = 1 << 14
_LARGEST_WHOLE_PAGE = 1 << 20
_LONGEST_TOKEN = len("\\ud83d\\ude00")
_SCANNER = json.JSONDecoder(strict=False)
_SMALL_FIELD = r'"\w++"\s*+:\s*+(?:"[^"]*+"|[\w.-]++|\{[^{}]*+\})\s*+,\s*+'
_PAGE_START = re.compile(rf'\{{\s*+(?:{_SMALL_FIELD})*+"(?:{"|".join(PAGE_KEYS)})"\s*+:\s*+\[')


class Record(Struct, frozen=True):
    line: int
    value: Any


class BadRecord(Struct, frozen=True):
    line: int
    cause: str


class _Unparsed(Exception):
    def __init__(self, cause: str, lines_in: int = 0) -> None:
        self.cause = cause
        self.lines_in = lines_in


def json_records(text: Text) -> Iterator[Record | BadRecord]:
    """Each value in turn. A list of calls is taken apart as it is read, so it may be of any size."""
    while True:
        indent = _indent(text.skip(_BETWEEN)) or 0
        first = text.peek(1)
        if not first:
            return
        if first == "[" and _opens_list_of_calls(text):
            text.advance(1)
            yield from _entries(text)
            continue
        page = _PAGE_START.match(text.peek(_FIRST_WINDOW))
        try:
            yield _take(text, _LARGEST_WHOLE_PAGE if page else MAX_RECORD_CHARACTERS)
        except _Unparsed as error:
            if page:
                yield from _page(text, page.end(), indent)
            else:
                yield _pass_over(text, error, indent)


def _page(text: Text, start: int, indent: int) -> Iterator[Record | BadRecord]:
    """A page that is too large or too damaged to read whole still gives the calls that are sound."""
    text.advance(start)
    line = text.line
    is_sound = True
    for record in _entries(text):
        is_sound = is_sound and isinstance(record, Record)
        yield record
    if text.peek(1) and (is_sound or text.line > line + 1):
        try:
            text.advance(_measure(text, opening='{"":0'))
        except _Unparsed as error:
            yield _pass_over(text, error, indent)


def _entries(text: Text) -> Iterator[Record | BadRecord]:
    opened_at = text.line
    while True:
        indent = _indent(text.skip(_BETWEEN))
        first = text.peek(1)
        if first == "]":
            text.advance(1)
            return
        if not first:
            if not text.fault:
                yield BadRecord(
                    opened_at, "the list that starts here is never closed; is the file cut short?"
                )
            return
        try:
            yield _take(text)
        except _Unparsed as error:
            if indent is None:
                error.cause += "; the rest of the line was not read"
            yield _pass_over(text, error, indent or 0)
            if indent is None or not text.peek(1):
                return


def _opens_list_of_calls(text: Text) -> bool:
    """A list of messages is one call, and stays whole."""
    if text.peek(_FIRST_WINDOW)[1:].lstrip()[:1] not in ("{", "["):
        return False
    try:
        size = _measure(text, skipping=1)
        return not is_message(decode_json(text.peek(size)[1:]))
    except (_Unparsed, Malformed):
        return True


def _take(text: Text, limit: int = MAX_RECORD_CHARACTERS) -> Record | BadRecord:
    line = text.line
    size = _measure(text, limit=limit)
    source = text.peek(size)
    if source[0] not in "{[" and not text.peek(size + 256)[size:].lstrip(" \t").startswith((",", "]")):
        raise _Unparsed("expected a JSON object or list")
    text.advance(size)
    try:
        return Record(line, decode_json(source))
    except Malformed as error:
        return BadRecord(line, str(error))


def _measure(text: Text, *, opening: str = "", skipping: int = 0, limit: int = MAX_RECORD_CHARACTERS) -> int:
    """The length of the next value. The window widens until it holds the value, or the limit is passed."""
    size = _FIRST_WINDOW
    while True:
        ahead = text.peek(size)
        window = opening + ahead
        start = len(window) - len(window[skipping:].lstrip()) if skipping else 0
        try:
            return _SCANNER.raw_decode(window, start)[1] - len(opening)
        except json.JSONDecodeError as error:
            ran_out = error.pos >= len(window) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
            if not ran_out or len(ahead) < size:
                text.will_reread(_beyond_first_line(window, error.pos))
                raise _Unparsed(f"invalid JSON: {_cause(error, window)}", error.lineno - 1) from None
        except RecursionError:
            text.will_reread(_beyond_first_line(window, size // 4))
            raise _Unparsed(f"the JSON is nested more than {MAX_NESTING} levels deep") from None
        except ValueError:
            text.will_reread(_beyond_first_line(window, size // 4))
            raise _Unparsed("invalid JSON: a number has too many digits") from None
        if size == limit:
            text.will_reread(_beyond_first_line(window, size))
            raise _Unparsed(f"the record is longer than {limit:,} characters")
        size = min(size * 4, limit)


def _beyond_first_line(window: str, scanned: int) -> int:
    line_end = window.find("\n", 0, scanned)
    return 0 if line_end < 0 else scanned - line_end


def _cause(error: json.JSONDecodeError, window: str) -> str:
    next_line = window.partition("\n")[2]
    if not window[error.pos :].strip() or (error.lineno > 1 and next_line.startswith(("{", "["))):
        return "the record is cut short"
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at").removesuffix(" starting")


def _pass_over(text: Text, error: _Unparsed, indent: int) -> BadRecord:
    """Leave a bad record behind: its first line, and if it is spread out, the lines set in under it."""
    line = text.line
    text.take_line(0)
    is_spread = False
    while ahead := text.peek(indent + 1):
        body = ahead.lstrip(" \t")
        if body and not body.startswith(('"', "\n")):
            if is_spread and body.startswith(("}", "]")) and len(ahead) - len(body) == indent:
                text.take_line(0)
            break
        if not is_spread and _is_whole_object(text.peek(_FIRST_WINDOW)):
            break
        is_spread = is_spread or not body.startswith("\n")
        text.take_line(0)
    return BadRecord(line + error.lines_in if is_spread else line, error.cause)


def _is_whole_object(ahead: str) -> bool:
    line = ahead.partition("\n")[0].strip()
    return line.startswith("{") and line.endswith("}")


def _indent(gap: str) -> int | None:
    """How far in a value starts, or None if something precedes it on its line."""
    return len(gap.rpartition("\n")[2]) if "\n" in gap else None
