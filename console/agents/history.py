"""An agent's History tab: what each version changed."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response

from console.frame.page import PageDep
from console.frame.words import in_words
from control_plane.paging import Position
from control_plane.web.dependencies import NodeDep, OwnAgent, Paging, PagingDep

router = APIRouter(prefix="/history")

_VERSIONS_A_PAGE = 20
_MOST_CHANGES = 40
_MOST_ITEMS = 20
_LONGEST_VALUE = 600
_LABELS = {"upstream": "Model", "provider_options": "Platform options", "conversation": "Stages"}


@dataclass(frozen=True)
class Difference:
    """Of a list, only the items that went and came. Both are empty where its order changed."""

    label: str
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class Entry:
    """The first version has no `differences`."""

    version: int
    created_at: datetime
    differences: list[Difference] | None
    unshown: int


@router.get("")
async def show_history(page: PageDep, node: NodeDep, agent: OwnAgent, paging: PagingDep) -> Response:
    rows = await node.agents.history(agent, paging.after, _VERSIONS_A_PAGE + 1)
    definitions = {row.version: row.definition for row in rows}

    def entry(row: Any) -> Entry:
        if (earlier := definitions.get(row.version - 1)) is None:
            return Entry(row.version, row.created_at, None, 0)
        # A field that a later release added is no change of the operator's.
        found = list(differences(earlier, {name: row.definition.get(name) for name in earlier}))
        return Entry(row.version, row.created_at, found[:_MOST_CHANGES], len(found[_MOST_CHANGES:]))

    paged = Paging(paging.after, _VERSIONS_A_PAGE).page
    listed = await asyncio.to_thread(paged, rows, Position.of, entry)
    return await page.show("agents/history.html", agent=agent, listed=listed)


def differences(before: Any, after: Any, path: Sequence[str] = ()) -> Iterator[Difference]:
    if before == after:
        return
    label = " › ".join(_LABELS.get(name) or in_words(name) for name in path)
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before | after:
            yield from differences(before.get(name), after.get(name), (*path, name))
    elif isinstance(before, list) and isinstance(after, list):
        if _names(before) and _names(before) == _names(after):
            for old, new in zip(before, after, strict=True):
                yield from differences(old, new, (*path, old["name"]))
        else:
            yield Difference(label, _only_in(before, after), _only_in(after, before))
    elif path == ("holdout",):
        yield Difference(label, [f"{100 * before:g}%"], [f"{100 * after:g}%"])
    else:
        yield Difference(label, _shown([before]), _shown([after]))


def _names(items: list[Any]) -> list[str] | None:
    is_named = all(isinstance(item, dict) and isinstance(item.get("name"), str) for item in items)
    return [item["name"] for item in items] if is_named else None


def _only_in(items: list[Any], others: list[Any]) -> list[str]:
    known = set(map(repr, others))
    return _shown([item for item in items if repr(item) not in known])


def _shown(values: list[Any]) -> list[str]:
    texts = [_written(value) for value in values[:_MOST_ITEMS] if value is not None]
    more = [f"and {len(values) - _MOST_ITEMS:,} more"] if len(values) > _MOST_ITEMS else []
    return [text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…" for text in texts] + more


def _written(value: Any) -> str:
    if isinstance(value, dict):
        stated = {name: each for name, each in value.items() if each not in (None, "", [], {})}
        return "; ".join(f"{in_words(name)}: {_written(each)}" for name, each in stated.items())
    if isinstance(value, list):
        return ", ".join(map(_written, value))
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
