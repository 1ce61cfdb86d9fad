"""Reading request bodies within a limit, and writing JSON replies."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

import msgspec
from fastapi import Request, Response
from fastapi.routing import APIRoute

from adapters.payload import decode_json
from control_plane.limits import BODY_SECONDS, MAX_API_BYTES, TooLarge
from control_plane.web.problems import Problem

# Set in a request's scope once all of its body has come.
HAS_ARRIVED = "sidecar.has_arrived"


def too_large(limit: int) -> TooLarge:
    return TooLarge(f"the body is larger than the limit of {limit // 2**20} MiB")


def declared_size(request: Request) -> int:
    """0 for a body that comes in chunks. The server has checked that it is a number."""
    for name, value in request.scope["headers"]:
        if name == b"content-length":
            return int(value)
    return 0


async def _chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    if declared_size(request) > limit:
        raise too_large(limit)
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > limit:
            raise too_large(limit)
        yield chunk


async def upload(request: Request, limit: int) -> AsyncIterator[bytes]:
    """A body that may take long, so long as it keeps coming."""
    parts = _chunks(request, limit)
    try:
        while (chunk := await asyncio.wait_for(anext(parts, None), BODY_SECONDS)) is not None:
            yield chunk
    except TimeoutError:
        raise Problem(408, f"no more of the body arrived for {BODY_SECONDS} seconds") from None


async def read_body(request: Request, limit: int) -> bytes:
    if HAS_ARRIVED in request.scope and 0 < declared_size(request) <= limit:
        return await request.body()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return b"".join([chunk async for chunk in _chunks(request, limit)])
    except TimeoutError:
        raise Problem(408, f"the body did not arrive within {BODY_SECONDS} seconds") from None


def json_reply(content: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


class JsonRoute(APIRoute):
    """A route whose body is limited in size, and read as storable JSON whatever its content type says."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle

        async def handle_within_limit(request: Request) -> Response:
            body = await read_body(request, MAX_API_BYTES)
            cleaned = msgspec.json.encode(decode_json(body)) if body else b""

            async def receive() -> dict[str, Any]:
                return {"type": "http.request", "body": cleaned}

            headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
            request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
            return await handle(Request(request.scope, receive))

        return handle_within_limit
