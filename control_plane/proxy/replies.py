"""A stream of chunks as an HTTP response."""

import asyncio
import logging
from contextlib import aclosing

import msgspec
from fastapi import Response
from starlette.types import Receive, Scope, Send

from control_plane.proxy.chunks import Chunk, Whole
from control_plane.proxy.race import Stream
from control_plane.proxy.upstream import NoAnswer, UpstreamError
from control_plane.web.bodies import json_reply

logger = logging.getLogger(__name__)

_EVENT_STREAM = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


class ModelReply(Response):
    """Its status waits for the upstream's, and a client that goes away cancels it at any stage."""

    def __init__(self, chunks: Stream, *, is_streamed: bool) -> None:
        super().__init__()
        self._chunks = chunks
        self._is_streamed = is_streamed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with asyncio.TaskGroup() as group:
            answering = group.create_task(self._answer(scope, receive, send))
            watching = group.create_task(_disconnection(receive))
            answering.add_done_callback(lambda _: watching.cancel())
            watching.add_done_callback(lambda _: answering.cancel())

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with aclosing(self._chunks) as chunks:
                if self._is_streamed:
                    await _stream(await anext(chunks), chunks, send)
                    return
                whole = Whole()
                async for chunk in chunks:
                    whole.add(chunk)
            response = json_reply(whole.completion())
        except UpstreamError as error:
            logger.warning("a request to a talking model failed: %s", error)
            response = Response(error.body, error.status, error.headers)
        await response(scope, receive, send)


async def _stream(first: Chunk, rest: Stream, send: Send) -> None:
    async def emit(chunk: Chunk) -> None:
        body = b"data: " + msgspec.json.encode(chunk) + b"\n\n"
        await send({"type": "http.response.body", "body": body, "more_body": True})

    await send({"type": "http.response.start", "status": 200, "headers": _EVENT_STREAM})
    await emit(first)
    try:
        async for chunk in rest:
            await emit(chunk)
    except UpstreamError as error:
        logger.warning("a talking model's reply broke off: %s", error)
        await emit(NoAnswer(str(error)).chunk)
    await send({"type": "http.response.body", "body": b"data: [DONE]\n\n"})


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
