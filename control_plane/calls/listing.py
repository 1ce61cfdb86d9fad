"""Calls as a list shows them, a page at a time or all in one file."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from functools import partial

from pydantic import BaseModel

from control_plane.audit_trail.watching import concerning
from control_plane.calls.downloads import in_batches
from control_plane.calls.filters import CallFilter
from control_plane.calls.search.excerpt import Passage
from control_plane.calls.store import CallRow, CallStore
from control_plane.calls.views import CallSummary
from control_plane.paging import Position
from control_plane.web.dependencies import Page, Paging


class StandingClaim(BaseModel):
    """A call's last false claim that was never corrected."""

    quote: str
    reason: str | None
    turn_id: str | None


class CountedCall(CallSummary):
    """The counts leave out what was dismissed, and are null until the call has a report.

    `began_at` is the call's own start where that is a credible date, and otherwise `created_at`.
    """

    began_at: datetime
    false_claims_caught: int | None
    false_claims_standing: int | None


class ListedCall(CountedCall):
    """`excerpt` is the speech that a search found."""

    standing_claim: StandingClaim | None
    excerpt: list[Passage] = []


async def page_of(
    store: CallStore, wanted: CallFilter, paging: Paging, rows: Sequence[CallRow] | None = None
) -> Page[ListedCall]:
    """`rows` are the page's and one more, where they have been fetched already."""
    if rows is None:
        rows = await store.page(wanted, paging.after, paging.limit + 1)
    excerpts = await store.excerpts(rows[: paging.limit], wanted.search)
    concerning("call", (row.id for row in rows[: paging.limit] if row.standing_claim or excerpts.get(row.id)))
    return paging.page(
        rows, Position.of, lambda row: ListedCall(**row._asdict(), excerpt=excerpts.get(row.id, []))
    )


async def all_of(store: CallStore, wanted: CallFilter) -> AsyncIterator[list[CountedCall]]:
    batches: AsyncIterator[list[CallRow]] = in_batches(partial(store.page, wanted), Position.of)
    async for rows in batches:
        yield await asyncio.to_thread(list, map(CountedCall.model_validate, rows))
