"""Whispers are written from our own words. These are the only pieces of a call that get in."""

import re

from reducer.records import ToolRun

_NOT_NAME = re.compile(r"[^A-Za-z0-9_.-]+")
_LONGEST_NAME = 48


def tool_name(run: ToolRun) -> str:
    """A tool's name as one short identifier, which cannot be read as an instruction."""
    name = _NOT_NAME.sub("_", run.name).strip("_")[:_LONGEST_NAME]
    return f"The {name} tool" if name else "The last tool call"
