"""Guarded HTTP requests and WebSockets, over keep-alive pools."""

import re
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Literal

import aiohttp
from multidict import CIMultiDict

from control_plane.outbound.attempt import WatchedConnector, attempt, no_redirect, only_once
from control_plane.outbound.errors import NotSent, Refused, Unanswered
from control_plane.outbound.policy import Policy, Target
from control_plane.outbound.resolver import CheckedResolver, Resolver, system_resolver

MAX_REPLY_BYTES = 8 * 2**20
MAX_STREAM_BYTES = 64 * 2**20
CONNECTIONS_PER_HOST = 256

_Use = Literal["request", "stream", "websocket"]

_HTTP = ("https", "http")
_WEBSOCKET = ("wss", "ws")
_IDLE_SECONDS = 50  # Under the minute after which load balancers commonly drop an idle connection.
_DNS_SECONDS = 30
_HEARTBEAT_SECONDS = 20

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
# These describe one connection, so they are never carried from one to another.
_PER_HOP = frozenset(
    {"connection", "content-length", "keep-alive", "proxy-connection", "te", "trailer", "transfer-encoding"}
)
_NOT_SENT_ON = _PER_HOP | {"accept-encoding", "expect", "host", "proxy-authorization", "upgrade"}
_DECODED = frozenset({"gzip", "deflate", "br", "zstd"})


@dataclass(frozen=True)
class Reply:
    """`body` is decoded. `headers` ignores case, and leaves out the framing and compression of the wire."""

    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


@dataclass(frozen=True)
class Incoming:
    """A reply whose body is still on its way. `read` gives what has come, and b"" at the end."""

    status: int
    headers: Mapping[str, str] = field(repr=False)
    read: Callable[[], Awaitable[bytes]] = field(repr=False)


class Outbound:
    """Requests from one event loop. It can be built before that loop runs.

    `vendor_hosts` says where a URL came from. None: a user configured it, and any public https address will
    do. A tuple: a payload gave it, and only those domains and their subdomains will. `allowed_hosts` holds
    the comma-separated `host[:port]` exceptions to both, which may also be private and use plain http.
    """

    def __init__(
        self,
        allowed_hosts: str = "",
        *,
        resolver: Resolver = system_resolver,
        socket_factory: aiohttp.SocketFactoryType | None = None,
        tls: ssl.SSLContext | None = None,
        connections_per_host: int = CONNECTIONS_PER_HOST,
    ) -> None:
        self._policy = Policy(allowed_hosts)
        self._resolver = resolver
        self._socket_factory = socket_factory
        self._tls = tls
        self._connections_per_host = connections_per_host
        self._sessions: dict[tuple[bool, _Use], aiohttp.ClientSession] = {}
        self._closed = False

    def check(self, url: str, *, vendor_hosts: tuple[str, ...] | None = None) -> None:
        """Raise `Refused` for an HTTP or WebSocket URL that is out of bounds whatever DNS may say."""
        self._policy.target(url, vendor_hosts, _WEBSOCKET if url[:2].lower() == "ws" else _HTTP)

    async def request(
        self,
        method: str,
        url: str,
        *,
        vendor_hosts: tuple[str, ...] | None = None,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        timeout: float,
        max_bytes: int = MAX_REPLY_BYTES,
    ) -> Reply:
        """Send once. Any status is a `Reply`. `timeout` covers everything from DNS to the last byte."""
        target = self._policy.target(url, vendor_hosts, _HTTP)
        sent = _sendable(headers, target)
        session = self._session(target, "request")
        async with (
            attempt(target.label, timeout),
            session.request(method, target.url, headers=sent, data=body, allow_redirects=False) as response,
        ):
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > max_bytes:
                    response.close()
                    raise Unanswered(f"the reply from {target.label} is larger than {max_bytes} bytes")
            return Reply(response.status, _reply_headers(response), bytes(content))

    @asynccontextmanager
    async def stream(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        timeout: float,
        max_bytes: int = MAX_STREAM_BYTES,
    ) -> AsyncIterator[Incoming]:
        """Send once to a URL that a user configured. `timeout` bounds the wait for the head and each read.

        Leaving the block before the body's end closes the connection, which tells the peer to stop.
        """
        target = self._policy.target(url, None, _HTTP)
        sent = _sendable(headers, target)
        session = self._session(target, "stream")
        async with attempt(target.label, timeout):
            response = await session.request(
                method, target.url, headers=sent, data=body, allow_redirects=False
            )

        async def read() -> bytes:
            async with attempt(target.label, timeout, connected=True):
                data = await response.content.readany()
            if response.content.total_bytes > max_bytes:
                raise Unanswered(f"the reply from {target.label} is larger than {max_bytes} bytes")
            return data

        try:
            yield Incoming(response.status, _reply_headers(response), read)
        finally:
            # A connection whose body has ended is back in the pool already.
            response.close()

    @asynccontextmanager
    async def websocket(
        self,
        url: str,
        *,
        vendor_hosts: tuple[str, ...] | None = None,
        headers: Mapping[str, str] | None = None,
        protocols: Sequence[str] = (),
        timeout: float,
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        """`timeout` bounds the opening handshake and the closing one. Pings find a peer that has vanished."""
        target = self._policy.target(url, vendor_hosts, _WEBSOCKET)
        sent = _sendable(headers, target)
        if any(map(_UNSENDABLE.search, protocols)):
            raise Refused(f"a subprotocol for {target.label} holds a control character")
        async with attempt(target.label, timeout):
            connection = await self._session(target, "websocket").ws_connect(
                target.url,
                headers=sent,
                protocols=protocols,
                timeout=aiohttp.ClientWSTimeout(ws_close=timeout),
                heartbeat=_HEARTBEAT_SECONDS,
                max_msg_size=MAX_REPLY_BYTES,
            )
        try:
            yield connection
        finally:
            await connection.close()

    async def close(self) -> None:
        self._closed = True
        while self._sessions:
            await self._sessions.popitem()[1].close()

    def _session(self, target: Target, use: _Use) -> aiohttp.ClientSession:
        """Exceptions share no connection or DNS answer with the rest. Only plain requests queue for one."""
        if self._closed:
            raise NotSent(f"could not connect to {target.label}: shutting down")
        key = (target.excepted, use)
        if key not in self._sessions:
            connector = WatchedConnector(
                resolver=CheckedResolver(self._resolver, public_only=not target.excepted),
                socket_factory=self._socket_factory,
                ssl=self._tls or True,
                limit=0,
                limit_per_host=self._connections_per_host if use == "request" else 0,
                keepalive_timeout=_IDLE_SECONDS,
                ttl_dns_cache=_DNS_SECONDS,
            )
            self._sessions[key] = aiohttp.ClientSession(
                connector=connector,
                headers={"User-Agent": "sidecar-oracle"},
                skip_auto_headers=("Content-Type",),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                trust_env=False,
                middlewares=(no_redirect, only_once) if use == "websocket" else (only_once,),
            )
        return self._sessions[key]


def _sendable(headers: Mapping[str, str] | None, target: Target) -> list[tuple[str, str]]:
    kept = [(name, value) for name, value in (headers or {}).items() if name.lower() not in _NOT_SENT_ON]
    if any(not _TOKEN.fullmatch(name) or _UNSENDABLE.search(value) for name, value in kept):
        raise Refused(f"a header for {target.label} holds a character that HTTP does not allow")
    return kept


def _reply_headers(response: aiohttp.ClientResponse) -> Mapping[str, str]:
    headers = CIMultiDict(item for item in response.headers.items() if item[0].lower() not in _PER_HOP)
    if headers.get("Content-Encoding", "").lower() in _DECODED:
        del headers["Content-Encoding"]
    return headers
