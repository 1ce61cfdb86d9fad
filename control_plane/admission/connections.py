"""Limits that hold before a request exists: on connections, and on the size and slowness of headers.

Uvicorn's parser has none of these.
"""

import asyncio
import resource
from contextlib import suppress
from http import HTTPStatus
from typing import cast

from starlette.types import Scope
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from control_plane.limits import HEADER_SECONDS, MAX_HEADER_BYTES
from control_plane.observability import metrics
from control_plane.web.bodies import HAS_ARRIVED
from control_plane.web.problems import problem

# For the database, and for the requests that we make ourselves.
_SPARE_FILES = 1 / 4
_LINGER_SECONDS = 1.0
_TOO_LARGE = f"the URL and headers are larger than the limit of {MAX_HEADER_BYTES // 2**10} KiB"


def limited_protocol(max_connections: int) -> type[HttpToolsProtocol]:
    """For uvicorn's `http`. The limit is lower where the system allows too few open files."""
    files = _allow_files(2 * max_connections + 1024)

    class Protocol(_Limited):
        most = min(max_connections, int(files * (1 - _SPARE_FILES)))

    return Protocol


def _allow_files(wanted: int) -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return wanted
    with suppress(ValueError, OSError):
        raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, raised), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


class _HeadersTooLarge(Exception):
    pass


class _Limited(HttpToolsProtocol):
    most: int

    _is_in_headers = False
    _has_ended_a_request = False
    _is_refused = False
    _header_bytes = 0
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > self.most and not self._close_an_idle_one():
            metrics.shed("connections")
            self._refuse(503, f"this node has {self.most:,} connections open, which is its limit")
        else:
            self._await_request()

    def connection_lost(self, exc: Exception | None) -> None:
        self._lift_deadline()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._is_refused:
            return
        self._header_bytes += len(data)
        self._has_ended_a_request = False
        super().data_received(data)
        # A read that ends one request and begins the next may be mostly body.
        if not self._is_in_headers or self._has_ended_a_request:
            self._header_bytes = 0
        elif self._header_bytes > MAX_HEADER_BYTES:
            self._refuse(431, _TOO_LARGE)
        # What comes is headers, or the rest of a body that has had its answer. No route is timing either.
        if self._is_in_headers or self._is_answered():
            self._deadline = self._deadline or self.loop.call_later(HEADER_SECONDS, self._time_out)

    def on_message_begin(self) -> None:
        self._is_in_headers = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if self._header_bytes > MAX_HEADER_BYTES:
            size = len(self.url) + sum(len(name) + len(value) + 4 for name, value in self.headers)
            if size > MAX_HEADER_BYTES:
                self._refuse(431, _TOO_LARGE)
                raise _HeadersTooLarge
        self._is_in_headers = False
        self._lift_deadline()
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._has_ended_a_request = True
        cast(Scope, self.scope)[HAS_ARRIVED] = True

    def send_400_response(self, msg: str) -> None:
        self._refuse(400, "this is not a valid HTTP request")

    def _is_answered(self) -> bool:
        """A connection that has become a socket is no longer ours."""
        return (self.cycle is None or self.cycle.response_complete) and self in self.connections

    def _await_request(self) -> None:
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )

    def _close_an_idle_one(self) -> bool:
        """Connections that one sender only keeps open must not shut another out."""
        for other in self.connections:
            if (
                isinstance(other, _Limited)
                and other.timeout_keep_alive_task
                and not other.transport.is_closing()
            ):
                other.transport.close()
                return True
        return False

    def _time_out(self) -> None:
        self._deadline = None
        if self._is_in_headers:
            self._refuse(408, f"the headers did not arrive within {HEADER_SECONDS} seconds")
        else:
            self.transport.close()

    def _lift_deadline(self) -> None:
        if self._deadline is not None:
            self._deadline.cancel()
            self._deadline = None

    def _refuse(self, status: int, detail: str) -> None:
        if self._is_refused or self.transport.is_closing():
            return
        self._is_refused = True
        reply = problem(status, detail, {"Connection": "close"})
        lines = [
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode(),
            *map(b": ".join, reply.raw_headers),
        ]
        self.transport.write(b"\r\n".join([*lines, b"", bytes(reply.body)]))
        # Closing with input unread would reset the connection, and the answer could be lost.
        self.transport.write_eof()
        self.loop.call_later(_LINGER_SECONDS, self.transport.close)
