"""Past calls from files. The format is told from the content, and nothing here opens a file."""

from collections.abc import Iterator
from typing import BinaryIO

from adapters.files.columns import HEADER_SEARCH_LINES, find_header
from adapters.files.json_calls import json_calls
from adapters.files.results import MAX_PROBLEMS_IN_A_ROW, FileCall, Problem
from adapters.files.table import Table
from adapters.files.text import Text

__all__ = ["FileCall", "Problem", "read_calls"]

_SNIFFED_CHARACTERS = 1 << 16


def read_calls(stream: BinaryIO, name: str) -> Iterator[FileCall | Problem]:
    """Every call in a stream, and a `Problem` for each part that cannot be read. It yields at least once."""
    text = Text(stream)
    is_empty = True
    problems = 0
    for item in _read(text, name):
        is_empty = False
        problems = problems + 1 if isinstance(item, Problem) else 0
        if problems > MAX_PROBLEMS_IN_A_ROW:
            text.abandon(f"gave up after {MAX_PROBLEMS_IN_A_ROW:,} problems in a row")
        else:
            yield item
    if text.fault:
        yield Problem(name, None if is_empty else text.line, text.fault)
    elif is_empty:
        yield Problem(name, None, "the file holds no calls")


def _read(text: Text, name: str) -> Iterator[FileCall | Problem]:
    text.skip("\n ")
    start = text.peek(_SNIFFED_CHARACTERS)
    if header := find_header(start):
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
