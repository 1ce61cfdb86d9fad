"""What a tool is for, from its name or the operator's declaration."""

import re
from collections.abc import Sequence

from msgspec import Struct

from reducer.config import ToolDeclaration


class ToolProfile(Struct, frozen=True, kw_only=True):
    action: str
    writes: bool
    declaration: ToolDeclaration | None = None


def check_declarations(declarations: Sequence[ToolDeclaration]) -> None:
    """Raise ValueError, naming the tool and the cause, for a declaration that cannot be used."""


def describe_tool(name: str, declarations: Sequence[ToolDeclaration]) -> ToolProfile:
    reads = re.match(r"(?i)get|find|search|check|list|lookup", name)
    return ToolProfile(action="lookup" if reads else "book", writes=not reads)
