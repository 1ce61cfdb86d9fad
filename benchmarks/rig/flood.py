"""Whole calls, sent as fast as they are answered.

The load shares the server's cores, so it speaks HTTP by hand: a client library would take as much CPU as
the route that it is measuring.
"""

import asyncio
import json
import re
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from typing import cast
from urllib.parse import urlsplit
from uuid import uuid4

from rig.traffic import SECRET, webhooks

EXCHANGES = 5

_ANY_CALL = b"00000000-0000-0000-0000-000000000000"
_LENGTH = re.compile(rb"(?i)content-length: (\d+)")
_WEBHOOKS_PER_EXCHANGE = 6


@dataclass
class Flooded:
    seconds: float = 0.0
    calls: int = 0
    whispers: int = 0
    statuses: Counter[int] = field(default_factory=Counter)

    @property
    def rate(self) -> float:
        return self.statuses[200] / self.seconds


def whole_call(control_url: str) -> list[bytes]:
    script = webhooks(_ANY_CALL.decode(), control_url)
    bodies = [body for body, _ in islice(script, 1 + EXCHANGES * _WEBHOOKS_PER_EXCHANGE)]
    last = json.loads(bodies[-1])["message"]
    report = {
        "type": "end-of-call-report",
        "endedReason": "customer-ended-call",
        "timestamp": last["timestamp"] + 1000,
        "call": last["call"],
        "artifact": {"messages": last["messages"]},
    }
    return [*bodies, json.dumps({"message": report}).encode()]


class _Http(asyncio.Protocol):
    """Calls `on_message` with the head of each whole request or reply."""

    def __init__(self, on_message: Callable[[bytes, asyncio.Transport], None]) -> None:
        self.closed = asyncio.get_running_loop().create_future()
        self._on_message = on_message
        self._unread = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._unread += data
        head, blank_line, body = self._unread.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if blank_line and len(body) >= (int(length[1]) if length else 0):
            self._unread = b""
            self._on_message(head, self._transport)

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set_result(None)


async def flood(
    webhook_url: str, *, connections: int = 32, seconds: float = float("inf"), calls: int | None = None
) -> Flooded:
    """Each connection plays one call after another. None begins after `seconds`, or beyond `calls`."""
    loop, url, result, numbers = asyncio.get_running_loop(), urlsplit(webhook_url), Flooded(), count(1)

    def take_whisper(head: bytes, transport: asyncio.Transport) -> None:
        result.whispers += 1
        transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    script = [
        f"POST {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\nX-Vapi-Secret: {SECRET}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        + body
        for body in whole_call(f"http://127.0.0.1:{listener.getsockname()[1]}")
    ]

    def requests() -> Iterator[bytes]:
        while time.perf_counter() - began < seconds and (calls is None or next(numbers) <= calls):
            call_id = str(uuid4()).encode()
            yield from (request.replace(_ANY_CALL, call_id) for request in script)
            result.calls += 1

    async def connect() -> None:
        unsent = requests()

        def send_next(transport: asyncio.Transport) -> None:
            if request := next(unsent, None):
                transport.write(request)
            else:
                transport.close()

        def take_reply(head: bytes, transport: asyncio.Transport) -> None:
            result.statuses[int(head[9:12])] += 1
            send_next(transport)

        transport, protocol = await loop.create_connection(
            lambda: _Http(take_reply), url.hostname or "", url.port or 80
        )
        send_next(transport)
        await protocol.closed

    vendor = await loop.create_server(lambda: _Http(take_whisper), sock=listener)
    began = time.perf_counter()
    await asyncio.gather(*(connect() for _ in range(connections)))
    result.seconds = time.perf_counter() - began
    vendor.close()
    return result
