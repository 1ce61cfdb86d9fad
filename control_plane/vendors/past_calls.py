"""Past calls, page by page, from a vendor's API."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from adapters.base import Adapter, Malformed
from adapters.files import FileCall, Problem
from adapters.files.results import file_call
from control_plane.vendors.client import VendorClient, VendorError


async def past_calls(
    client: VendorClient, adapter: Adapter[Any], since: float, is_wanted: Callable[[str], Awaitable[bool]]
) -> AsyncIterator[FileCall | Problem]:
    """A call that cannot be fetched is a `Problem`. A list that cannot be raises `VendorError`."""
    seen: set[str] = set()
    pages: list[Any] = []
    page = None
    while page not in pages and (exchange := client.api.past_calls(since, page)) is not None:
        pages.append(page)
        listing = await client.run(exchange)
        for call_id in listing.call_ids:
            if call_id not in seen and await is_wanted(call_id):
                yield await _fetch(client, adapter, call_id)
            seen.add(call_id)
        page = listing.next_page


async def _fetch(client: VendorClient, adapter: Adapter[Any], call_id: str) -> FileCall | Problem:
    name = f"{adapter.capabilities.title} call {call_id}"
    exchange = client.api.past_call(call_id)
    try:
        past = adapter.read_past_call(await client.run(exchange)) if exchange else None
    except (Malformed, VendorError) as error:
        return Problem(name, None, str(error))
    if past is None:
        return Problem(name, None, "the reply is not the record of a finished call")
    return file_call(call_id, past.events, past.sight, format=adapter.name, file=name, line=1)
