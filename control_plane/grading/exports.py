"""Reports as files, written a batch at a time so that live calls are served in between."""

import asyncio
import csv
import io
import json
from collections.abc import AsyncIterator, Iterable

from adapters.plain_text import cell
from control_plane.grading.reports import ReportSummary

Batches = AsyncIterator[list[ReportSummary]]


async def json_lines(batches: Batches) -> AsyncIterator[str]:
    async for batch in batches:
        yield "".join(f"{report.model_dump_json()}\n" for report in batch)


async def csv_rows(batches: Batches) -> AsyncIterator[str]:
    header = _lines([ReportSummary.model_fields])
    async for batch in batches:
        rows = (map(_cell, report.model_dump(mode="json").values()) for report in batch)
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
