"""Runs an adapter's requests against its vendor's API."""

import asyncio
import time
from contextlib import AbstractAsyncContextManager
from typing import Any, Self, TypeVar
from urllib.parse import urlencode

import aiohttp
import msgspec

from adapters.actions import ApiRequest
from adapters.base import Malformed
from adapters.payload import decode_json
from adapters.vendor_api import ApiOptions, Dial, Exchange, Options, VendorApi
from control_plane.agents.agent import Agent
from control_plane.outbound import Outbound, OutboundError, Refused, Reply
from control_plane.outbound.retry_after import seconds_asked

T = TypeVar("T")

_REQUEST_SECONDS = 30.0
_HANDSHAKE_SECONDS = 10.0
_LONGEST_PAUSE_SECONDS = 300.0
_MOST_REPLY_BYTES = 128 * 2**20


class VendorError(Exception):
    """`status` is None where no answer came. `retry_after` is how long the vendor asked us to wait."""

    def __init__(self, cause: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.retry_after = retry_after


class VendorClient:
    def __init__(self, outbound: Outbound, api: VendorApi[Any], key: str, options: Options) -> None:
        self.api = api
        self.key = key
        self._outbound = outbound
        self._url = (
            (options.api_url if isinstance(options, ApiOptions) else None) or api.default_url
        ).rstrip("/")

    @classmethod
    def of(cls, agent: Agent, outbound: Outbound) -> Self | None:
        """None unless the platform has an API and the agent a key for it."""
        api, key = agent.adapter.api, agent.definition.provider_api_key
        return None if api is None or key is None else cls(outbound, api, key, agent.options)

    async def send(self, request: ApiRequest, timeout: float = _REQUEST_SECONDS) -> Reply:
        """One attempt. Any status is a reply."""
        query = f"?{urlencode(request.query, doseq=True)}" if request.query else ""
        has_body = request.body is not None
        return await self._outbound.request(
            request.method,
            f"{self._url}{request.path}{query}",
            headers=self.api.headers(self.key) | ({"Content-Type": "application/json"} if has_body else {}),
            body=msgspec.json.encode(request.body) if has_body else None,
            timeout=timeout,
            max_bytes=_MOST_REPLY_BYTES,
        )

    async def run(self, exchange: Exchange[T], *, tries: int = 8) -> T:
        """Make each request, waiting out rate limits and faults, so they must be safe to repeat."""
        reply = None
        while True:
            try:
                request = exchange.send(reply)
            except StopIteration as finished:
                result: T = finished.value
                return result
            except Malformed as error:
                raise VendorError(f"the vendor's reply was not understood: {error}") from None
            reply = await self._fetch(request, tries)

    def dial(self, dial: Dial) -> AbstractAsyncContextManager[aiohttp.ClientWebSocketResponse]:
        url = self._url.replace("http", "ws", 1) + dial.path
        return self._outbound.websocket(
            url, headers=dial.headers, protocols=dial.protocols, timeout=_HANDSHAKE_SECONDS
        )

    async def _fetch(self, request: ApiRequest, tries: int) -> Any:
        for attempt in range(tries - 1):
            try:
                return await self._fetch_once(request)
            except VendorError as error:
                if error.retry_after is None:
                    raise
                await asyncio.sleep(error.retry_after or 0.25 * 2**attempt)
        return await self._fetch_once(request)

    async def _fetch_once(self, request: ApiRequest) -> Any:
        try:
            reply = await self.send(request)
        except OutboundError as error:
            raise VendorError(str(error), retry_after=None if isinstance(error, Refused) else 0) from None
        if not 200 <= reply.status < 300:
            hint = ": check the API key" if reply.status in (401, 403) else ""
            is_passing = reply.status in (408, 429) or reply.status >= 500
            asked = reply.headers.get("Retry-After", "")
            pause = seconds_asked(asked, time.time(), _LONGEST_PAUSE_SECONDS) if is_passing else None
            raise VendorError(f"the vendor answered HTTP {reply.status}{hint}", reply.status, pause)
        try:
            return decode_json(reply.body) if reply.body else None
        except Malformed as error:
            raise VendorError(f"the vendor's reply was not understood: {error}") from None
