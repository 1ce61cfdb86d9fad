"""Keeping a call's words from acting on a terminal or a spreadsheet."""

import re

# Control characters, and the marks that reorder text on screen.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]*+[-=+@－＝＋＠])""")


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(_ACTIVE.sub(" ", text).split())
    return line if limit is None or len(line) <= limit else f"{line[: limit - 1]}…"


def cell(text: str) -> str:
    return _FORMULA_START.sub(r"\1'", one_line(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
