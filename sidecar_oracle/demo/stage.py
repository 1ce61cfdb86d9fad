"""What every part of the demo plays on: the server's API, and the stand-ins around it."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from random import Random
from typing import Any

import aiohttp

from sidecar_oracle.demo.call import Fields, GenericCall, ScriptedCall
from sidecar_oracle.demo.vendor import RetellCall, SlowVapiCall, Switchboard, VapiCall, retell_signature
from sidecar_oracle.private.errors import StartupError

PATIENCE_SECONDS = 90

_POLL_SECONDS = 0.05
_TRIES = 5
_WHISPER_SECONDS = 15
_AREA_CODES = (202, 212, 312, 415, 503, 617)


@dataclass(frozen=True)
class Stage:
    """`api` has the key and `wire` has none. `stand_ins` is their address, which the guard must allow."""

    api: aiohttp.ClientSession
    wire: aiohttp.ClientSession
    stand_ins: str
    switchboard: Switchboard = field(default_factory=Switchboard)
    random: Random = field(default_factory=lambda: Random(7))

    async def get(self, path: str, **query: Any) -> Any:
        return await self.request("GET", path, params=query)

    async def post(self, path: str, **body: Any) -> Any:
        return await self.request("POST", path, json=body)

    async def request(self, method: str, path: str, **options: Any) -> Any:
        return await _exchange(self.api, method, f"/v1{path}", 1 if method == "POST" else _TRIES, **options)

    async def until(
        self,
        path: str,
        is_done: Callable[[Any], object],
        meanwhile: Callable[[], Awaitable[object]] | None = None,
    ) -> Any:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while True:
                    if is_done(answer := await self.get(path)):
                        return answer
                    await (meanwhile() if meanwhile else asyncio.sleep(_POLL_SECONDS))
        except TimeoutError:
            raise StartupError(
                f"The demo waited {PATIENCE_SECONDS} seconds for /v1{path} to change."
            ) from None

    async def graded(self, agent: Fields, provider_call_id: str) -> Any:
        """The call as a list shows it, once it has its score."""
        path = f"/calls?agent={agent['id']}&provider_call_id={provider_call_id}"
        page = await self.until(path, lambda page: page["data"] and page["data"][0]["score"] is not None)
        return page["data"][0]

    async def all_graded(self, agent: Fields) -> None:
        await self.until(f"/objective/distribution?agent={agent['id']}", lambda sums: not sums["ungraded"])

    def number(self) -> str:
        """One of those that are reserved for fiction."""
        return f"+1{self.random.choice(_AREA_CODES)}55501{self.random.randrange(100):02}"

    def call(self, agent: Fields, *, is_slow: bool = False) -> ScriptedCall:
        """Only a call on Vapi can be slow."""

        async def post(fields: Fields) -> Any:
            body = json.dumps(fields).encode()
            signed = retell_signature(body) if agent["provider"] == "retell" else {}
            return await _exchange(self.wire, "POST", agent["webhook_url"], _TRIES, data=body, headers=signed)

        call: ScriptedCall
        match agent["provider"]:
            case "vapi":
                call = (SlowVapiCall if is_slow else VapiCall)(self.number(), post, self.stand_ins)
            case "retell":
                call = RetellCall(self.number(), post)
            case _:
                call = GenericCall(self.number(), post)
        call.patience = _WHISPER_SECONDS
        self.switchboard.calls[call.id] = call
        return call


async def _exchange(session: aiohttp.ClientSession, method: str, url: str, tries: int, **options: Any) -> Any:
    """On a busy machine the database can miss its deadline, and the server then asks for another try."""
    async with session.request(method, url, raise_for_status=False, **options) as response:
        answer = await response.json(content_type=None)
    if response.status == HTTPStatus.SERVICE_UNAVAILABLE and tries > 1:
        await asyncio.sleep(float(response.headers["Retry-After"]))
        return await _exchange(session, method, url, tries - 1, **options)
    if not response.ok:
        raise StartupError(f"The server refused one of the demo's requests: {answer['detail']}.")
    return answer
