"""One request to one upstream, as chunks that hold no reasoning."""

import asyncio
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, suppress
from typing import Any

import msgspec

from adapters.base import Malformed
from adapters.payload import decode_json
from control_plane.observability import metrics
from control_plane.outbound import Incoming, NotSent, Outbound, OutboundError, Refused
from control_plane.proxy.chunks import Chunk, Whole, as_chunk
from control_plane.proxy.reasoning import ReasoningFilter
from control_plane.proxy.settings import Target

# A request that comes to us with this header has gone round in a circle.
LOOP_HEADER = "x-sidecar-proxied"

_LINE_END = re.compile(rb"\r\n|\n|\r(?!\Z)")
_PASSED_BACK = ("content-type", "retry-after", "x-request-id", "x-ratelimit-", "x-should-retry")
_CLOSING_SECONDS = 0.05


class UpstreamError(Exception):
    """The upstream's own refusal, with its status and body, or ours in the same shape."""

    def __init__(self, status: int, body: bytes, headers: Mapping[str, str]) -> None:
        super().__init__(f"the upstream answered HTTP {status}")
        self.status = status
        self.body = body
        self.headers = headers

    @property
    def is_worth_another_try(self) -> bool:
        return self.status in (408, 429) or self.status >= 500


class NoAnswer(UpstreamError):
    def __init__(self, cause: str) -> None:
        self.chunk: Chunk = {"error": {"message": cause, "type": "upstream_error"}}
        super().__init__(502, msgspec.json.encode(self.chunk), {"content-type": "application/json"})
        self.args = (cause,)


class Attempt:
    """`whole` is what has come so far. `is_billed` is false once the upstream is known not to have run it."""

    def __init__(self, outbound: Outbound, target: Target, body: dict[str, Any]) -> None:
        self.target = target
        self.body = body
        self.whole = Whole()
        self.is_billed = False
        self.seconds = 0.0
        self._outbound = outbound

    async def chunks(self) -> AsyncGenerator[Chunk, None]:
        """Raises `UpstreamError`. Closing this cancels the request."""
        with metrics.talker_asked():
            target, began = self.target, time.monotonic()
            headers = {"Content-Type": "application/json", LOOP_HEADER: "1"}
            if target.api_key:
                headers["Authorization"] = f"Bearer {target.api_key}"
            reasoning, last = ReasoningFilter(target.starts_in_thought), None
            self.is_billed = True
            try:
                async with self._outbound.stream(
                    "POST",
                    target.completions_url,
                    headers=headers,
                    body=msgspec.json.encode(self.body),
                    timeout=target.timeout_seconds,
                ) as reply:
                    if not 200 <= reply.status < 300:
                        self.is_billed = False
                        raise await self._refusal(reply)
                    async with aclosing(_chunks_in(reply)) as chunks:
                        async for last in chunks:
                            self.whole.add(last)
                            reasoning.clean(last)
                            yield last
            except OutboundError as error:
                self.is_billed &= not isinstance(error, NotSent | Refused)
                raise NoAnswer(str(error)) from None
            finally:
                self.seconds = time.monotonic() - began
            if last is None:
                raise NoAnswer("the upstream's reply was empty")
            for chunk in reasoning.rest(last):
                yield chunk

    async def _refusal(self, reply: Incoming) -> UpstreamError:
        if reply.status < 400:
            return NoAnswer("the upstream answered with a redirect, which is never followed")
        body = await _rest_of(reply)
        if self.target.api_key:
            body = body.replace(self.target.api_key.encode(), b"[credential]")
        headers = {
            name: value for name, value in reply.headers.items() if name.lower().startswith(_PASSED_BACK)
        }
        return UpstreamError(reply.status, body, headers)


async def _chunks_in(reply: Incoming) -> AsyncGenerator[Chunk, None]:
    """Told apart by the body: servers mislabel streams, and some ignore `stream` altogether."""
    start = b""
    while not start and (data := await reply.read()):
        start = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"{"):
        yield as_chunk(_decoded(start + await _rest_of(reply)))
        return
    async for data in _events(start, reply):
        if data == b"[DONE]":
            # With its body read to the end, the connection can be used again.
            with suppress(TimeoutError, OutboundError):
                async with asyncio.timeout(_CLOSING_SECONDS):
                    await _rest_of(reply)
            return
        yield _decoded(data)


async def _events(data: bytes, reply: Incoming) -> AsyncIterator[bytes]:
    """The data of each server-sent event."""
    unended: list[bytes] = []
    fields: list[bytes] = []
    is_last = False
    while True:
        unended.append(data)
        if b"\n" in data or b"\r" in data:
            *lines, rest = _LINE_END.split(b"".join(unended))
            unended = [rest]
            for line in lines:
                if line.startswith(b"data:"):
                    fields.append(line[5:])
                elif not line and fields:
                    event, fields = b"\n".join(fields).strip(), []
                    if event:
                        yield event
        if is_last:
            return
        data = await reply.read()
        if is_last := not data:
            data = b"\n\n"


async def _rest_of(reply: Incoming) -> bytes:
    pieces = []
    while data := await reply.read():
        pieces.append(data)
    return b"".join(pieces)


def _decoded(data: bytes) -> Chunk:
    with suppress(Malformed):
        if isinstance(value := decode_json(data), dict):
            return value
    raise NoAnswer("the upstream's reply is not a chat completion")
