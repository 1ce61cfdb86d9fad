"""Past calls from files. The format is told from the content, and nothing here opens a file."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from adapters.files.columns import HEADER_SEARCH_LINES, find_header
from adapters.files.json_calls import json_calls
from adapters.files.results import MAX_BAD_LINES_IN_A_ROW, FileCall, Problem
from adapters.files.table import Table
from adapters.files.text import Text

__all__ = ["FileCall", "Problem", "read_calls"]

_SNIFFED_CHARACTERS = 1 << 16
_JSON_START = re.compile(r'[\s\[]*+\{\s*+"')


def read_calls(stream: BinaryIO, name: str, *, max_bytes: int | None = None) -> Iterator[FileCall | Problem]:
    """Every call in a stream, and a `Problem` for each part that cannot be read. It yields at least once.

    `name` only labels what comes out. `max_bytes` limits the size of the content after unpacking.
    """
    text = Text(stream, max_bytes)
    is_empty = True
    bad_lines = last_bad_line = 0
    for item in _read(text, name):
        is_empty = False
        if isinstance(item, FileCall):
            bad_lines = 0
        else:
            line = item.line or 0
            bad_lines = bad_lines + 1 if line <= last_bad_line + 1 else 1
            last_bad_line = line
        if bad_lines <= MAX_BAD_LINES_IN_A_ROW:
            yield item
        elif not text.is_abandoned:
            text.abandon(f"gave up after {MAX_BAD_LINES_IN_A_ROW:,} problems in a row")
    if text.fault:
        yield Problem(name, None if is_empty else text.line, text.fault)
    elif is_empty:
        yield Problem(name, None, "the file holds no calls")


def _read(text: Text, name: str) -> Iterator[FileCall | Problem]:
    text.skip("\n ")
    start = text.peek(_SNIFFED_CHARACTERS)
    if not _JSON_START.match(start) and (header := find_header(start)):
        yield from Table(text, name, header).read()
    elif any(
        line.lstrip(" \t\x1e").startswith(("{", "[")) for line in start.split("\n")[:HEADER_SEARCH_LINES]
    ):
        yield from json_calls(text, name)
    elif start.strip():
        cause = (
            "neither JSON nor a table whose header names a role and a text column (such as call_id,role,text)"
        )
        yield Problem(name, text.line, cause)
