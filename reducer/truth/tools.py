"""What a tool is for, from its name or the operator's declaration."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from reducer.config import ToolDeclaration
from reducer.truth.actions import LOOKUP, OTHER, action_of_verb, can_back
from reducer.truth.conditions import check_condition
from reducer.truth.tool_names import action_by_noun, read_name

LONGEST_NAME = 200
_ACTION_NAME = re.compile(r"[a-z][a-z_ ]{0,39}")


class ToolProfile(Struct, frozen=True, kw_only=True):
    """`action` is `lookup` exactly when the tool does not write.

    `also` holds further actions that the name speaks of, as `add_order_item` both orders and creates.
    `guessed` says that even read-or-write is a guess. `plumbing` marks a tool that touches no record
    (`think`, `end_call`). `words` are the name's words, in lower case and in English where we know them.
    """

    action: str
    writes: bool
    declaration: ToolDeclaration | None = None
    words: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    guessed: bool = False
    plumbing: bool = False

    def backs(self, claimed: str) -> bool:
        """Whether this tool's success can make a claim of that action true."""
        # A setting can be set to anything, "off" and "cancelled" included.
        if self.writes and self.words[:1] == ("set",) and claimed in ("stop", "cancel", "remove"):
            return True
        return self.writes and (can_back(self.action, claimed) or claimed in self.also)


def describe_tool(name: str, declarations: Sequence[ToolDeclaration]) -> ToolProfile:
    name = name[-LONGEST_NAME:]
    words, purpose = read_name(name)
    declaration = _declaration_for(name, declarations) if declarations else None
    action = declaration and _declared_action(declaration, purpose.action, words)
    if action:
        also = purpose.also if action == purpose.action else ()
        return ToolProfile(
            action=action, writes=action != LOOKUP, declaration=declaration, words=words, also=also
        )
    return ToolProfile(
        action=purpose.action,
        writes=purpose.action != LOOKUP,
        declaration=declaration,
        words=words,
        also=purpose.also,
        guessed=purpose.guessed,
        plumbing=purpose.plumbing,
    )


def check_declarations(declarations: Sequence[ToolDeclaration]) -> None:
    """Raise ValueError, naming the tool and the cause, for a declaration that cannot be used."""
    seen: set[str] = set()
    for declaration in declarations:
        try:
            if declaration.name.casefold() in seen:
                raise ValueError("it is declared twice")
            _check(declaration)
        except ValueError as error:
            raise ValueError(f"tool {declaration.name[:LONGEST_NAME]!r}: {error}") from None
        seen.add(declaration.name.casefold())


def _check(declaration: ToolDeclaration) -> None:
    if not declaration.name.strip() or len(declaration.name) > LONGEST_NAME:
        raise ValueError(f"a name must have 1 to {LONGEST_NAME} characters")
    if declaration.action is not None:
        if not _ACTION_NAME.fullmatch(declaration.action):
            raise ValueError("an action must be at most 40 lower-case letters, spaces or underscores")
        if declaration.writes is not None and declaration.writes == (declaration.action == LOOKUP):
            writes = str(declaration.writes).lower()
            raise ValueError(f"the action {declaration.action!r} contradicts writes: {writes}")
    for field in ("success", "failure", "pending"):
        if (condition := getattr(declaration, field)) is not None:
            try:
                check_condition(condition)
            except ValueError as error:
                raise ValueError(f"the {field} condition {error}") from None


def _declaration_for(name: str, declarations: Sequence[ToolDeclaration]) -> ToolDeclaration | None:
    """An exact name beats a pattern; among patterns the first wins."""
    name = name.casefold()
    exact = next((each for each in declarations if each.name.casefold() == name), None)
    return exact or next((each for each in declarations if fnmatchcase(name, each.name.casefold())), None)


def _declared_action(declaration: ToolDeclaration, inferred: str, words: tuple[str, ...]) -> str | None:
    if declaration.action is not None:
        return action_of_verb(declaration.action) or declaration.action
    if declaration.writes is None:
        return None
    if not declaration.writes:
        return LOOKUP
    return inferred if inferred != LOOKUP else action_by_noun(words) or OTHER
