"""One try at a request: its deadline, how far it got, and what its failure means."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError

from control_plane.outbound.errors import NotSent, OutboundError, Refused, Unanswered

_FAILURES = (aiohttp.ClientError, HttpProcessingError, OSError)


@dataclass
class _Attempt:
    label: str
    timeout: float
    connected: bool = False

    def failure(self, error: Exception) -> OutboundError:
        if self.connected:
            return Unanswered(f"no usable reply from {self.label}: {self._cause(error)}")
        return NotSent(f"could not connect to {self.label}: {self._cause(error)}")

    def _cause(self, error: Exception) -> str:
        """In our own words: aiohttp's quote the URL, and a peer's may echo it."""
        match error:
            case TimeoutError():
                return f"timed out after {self.timeout:g} s"
            case aiohttp.ClientConnectorDNSError():
                return "the name did not resolve"
            case aiohttp.ClientConnectorCertificateError():
                reason = getattr(error.certificate_error, "verify_message", "not trusted")
                return f"bad TLS certificate ({reason})"
            case aiohttp.ClientSSLError():
                return "the TLS handshake failed"
            case aiohttp.WSServerHandshakeError():
                return f"the WebSocket handshake got status {error.status}"
            case aiohttp.ClientPayloadError():
                return "the body was cut short or could not be decoded"
            case aiohttp.ClientResponseError() | HttpProcessingError():
                return "the reply was not valid HTTP"
            case OSError(errno=int(number)) if number > 0:
                return os.strerror(number).lower()
        return "the connection was dropped" if self.connected else "the connection failed"


_current: ContextVar[_Attempt] = ContextVar("outbound_attempt")


@asynccontextmanager
async def attempt(label: str, timeout: float, *, connected: bool = False) -> AsyncIterator[None]:
    state = _Attempt(label, timeout, connected)
    if timeout <= 0:
        raise NotSent(f"no time was left to reach {label}")
    token = _current.set(state)
    try:
        async with asyncio.timeout(timeout):
            yield
    except _FAILURES as error:
        failure = state.failure(error)
        if isinstance(error, aiohttp.WSServerHandshakeError):
            failure.status = error.status
        raise failure from None
    finally:
        _current.reset(token)


class WatchedConnector(aiohttp.TCPConnector):
    """Notes the moment after which a request may have reached the peer."""

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(*args, **kwargs)
        _current.get().connected = True
        return connection


async def only_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp sends a GET, PUT or DELETE again when the connection drops, unless the error is not its own."""
    try:
        return await send(request)
    except _FAILURES as error:
        raise _current.get().failure(error) from None


async def no_redirect(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """`ws_connect` has no switch for this."""
    response = await send(request)
    if 300 <= response.status < 400:
        response.close()
        raise Refused(f"{_current.get().label} answered with a redirect, which is never followed")
    return response
