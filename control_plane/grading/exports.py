"""Reports as files, written a batch at a time so that live calls are served in between."""

from collections.abc import AsyncIterator

from control_plane.calls.downloads import csv_of
from control_plane.grading.reports import ReportSummary

Batches = AsyncIterator[list[ReportSummary]]


async def json_lines(batches: Batches) -> AsyncIterator[str]:
    async for batch in batches:
        yield "".join(f"{report.model_dump_json()}\n" for report in batch)


def csv_rows(batches: Batches) -> AsyncIterator[str]:
    return csv_of(ReportSummary, batches)
