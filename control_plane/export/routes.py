"""/v1/export"""

import asyncio
from collections.abc import AsyncIterator, Generator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from control_plane.export.archive import AlreadyExporting, export_of
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep
from control_plane.web.problems import Problem

router = APIRouter(prefix="/v1/export", tags=["account"], route_class=JsonRoute)

_ZIP = "application/zip"
_REPLY = {
    "description": "The zip file.",
    "content": {_ZIP: {"schema": {"type": "string", "format": "binary"}}},
}
# Live calls share this process, so exports take turns at one thread, a chunk at a time.
_writer = ThreadPoolExecutor(1, thread_name_prefix="export")


class _Download(StreamingResponse):
    """It gives up its snapshot as soon as the reader goes away."""

    def __init__(self, chunks: Generator[bytes, None, None]) -> None:
        name = f"sidecar-export-{datetime.now(UTC):%Y-%m-%d}.zip"
        headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
        super().__init__(self._read(), headers=headers, media_type=_ZIP)
        self._chunks = chunks

    async def next_chunk(self) -> bytes | None:
        return await asyncio.wrap_future(_writer.submit(next, self._chunks, None))

    async def _read(self) -> AsyncIterator[bytes]:
        while (chunk := await self.next_chunk()) is not None:
            yield chunk

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            _writer.submit(self._chunks.close)


@router.get("", response_class=StreamingResponse, responses={200: _REPLY})
async def export_account(node: NodeDep, account_id: AccountId) -> StreamingResponse:
    """All of the account's data but its secrets, as of one moment: a zip of JSON Lines and recordings."""
    assert node.settings.database_url is not None
    download = _Download(export_of(node.settings.database_url.get_secret_value(), node.vault, account_id))
    try:
        # Before the status goes out, so that a refusal is not taken for an empty file.
        await download.next_chunk()
    except AlreadyExporting as error:
        raise Problem(429, str(error), {"Retry-After": "5"}) from None
    return download
