"""Files that are written a batch at a time, so that live calls are served in between."""

import asyncio
import csv
import io
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from adapters.plain_text import cell
from control_plane.paging import Position

Item = TypeVar("Item")

_BATCH = 500


async def in_batches(
    page: Callable[[Position | None, int], Awaitable[list[Item]]], place: Callable[[Item], Position]
) -> AsyncIterator[list[Item]]:
    """A whole list. No connection is held while a slow reader takes a batch."""
    after = None
    while batch := await page(after, _BATCH):
        yield batch
        if len(batch) < _BATCH:
            return
        after = place(batch[-1])


async def download(parts: AsyncIterator[str], name: str, media_type: str) -> StreamingResponse:
    # Read before the status goes out, so that a database that is down gives 503 and not an empty file.
    first = await anext(parts, "")

    async def whole_file() -> AsyncIterator[str]:
        yield first
        async for text in parts:
            yield text

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(whole_file(), media_type=media_type, headers=headers)


async def csv_of(kind: type[BaseModel], batches: AsyncIterator[Sequence[BaseModel]]) -> AsyncIterator[str]:
    header = _lines([kind.model_fields])
    async for batch in batches:
        rows = (map(_cell, each.model_dump(mode="json").values()) for each in batch)
        yield header + await asyncio.to_thread(_lines, rows)
        header = ""
    yield header


def _lines(rows: Iterable[Iterable[str]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def _cell(value: object) -> str:
    """A number is left as it is, so that a negative outcome stays one."""
    if isinstance(value, int | float):
        return str(value).lower()
    if not value:
        return ""
    return cell(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
