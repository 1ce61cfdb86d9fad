import asyncio
from collections.abc import AsyncIterator
from os import PathLike
from typing import Any, cast

import httpx

from sidecar_client.models import (
    Agent,
    AuditEntry,
    Call,
    CallReference,
    CallSummary,
    Erasure,
    Event,
    ImportTally,
    Intervention,
    Key,
    NewKey,
    Provider,
    Refusal,
    Report,
    Retention,
    RetentionPreview,
)
from sidecar_client.rest._exchange import (
    Moment,
    answered,
    authorisation,
    body_of,
    expect_zip,
    given,
    pause_before_retry,
    route,
    split,
    written_whole,
)


class AsyncSidecar:
    """`Sidecar`, for an event loop."""

    def __init__(self, url: str, api_key: str, *, timeout: float = 30.0, retries: int = 2) -> None:
        self._http = httpx.AsyncClient(base_url=url, headers=authorisation(api_key), timeout=timeout)
        self._retries = retries

    async def create_agent(self, name: str, provider: str, **fields: Any) -> Agent:
        definition = {"name": name, "provider": provider, **fields}
        return cast(Agent, await self.request("POST", "/v1/agents", json=definition))

    def agents(self) -> AsyncIterator[Agent]:
        return self.pages("/v1/agents")

    async def agent(self, agent_id: str) -> Agent:
        return cast(Agent, await self.request("GET", route("agents", agent_id)))

    async def update_agent(self, agent_id: str, **patch: Any) -> Agent:
        return cast(Agent, await self.request("PATCH", route("agents", agent_id), json=patch))

    async def rotate_token(self, agent_id: str, use: str, *, overlap_seconds: float | None = None) -> Agent:
        path = route("agents", agent_id, "tokens", use, "rotate")
        return cast(Agent, await self.request("POST", path, json=given(overlap_seconds=overlap_seconds)))

    async def delete_agent(self, agent_id: str) -> None:
        await self.request("DELETE", route("agents", agent_id))

    async def attach(self, agent_id: str, provider_call_id: str) -> CallReference:
        body = {"call_id": provider_call_id}
        return cast(CallReference, await self.request("POST", route("agents", agent_id, "calls"), json=body))

    async def import_calls(self, agent_id: str, content: bytes, name: str = "upload") -> ImportTally:
        path = route("agents", agent_id, "imports")
        return cast(ImportTally, await self.request("POST", path, content=content, params={"name": name}))

    def calls(self, agent: str | None = None, **filters: Any) -> AsyncIterator[CallSummary]:
        return self.pages("/v1/calls", agent=agent, **filters)

    async def call(self, call_id: str) -> Call:
        return cast(Call, await self.request("GET", route("calls", call_id)))

    def events(self, call_id: str) -> AsyncIterator[Event]:
        return self.pages(route("calls", call_id, "events"))

    async def post_outcome(self, call_id: str, value: float | None) -> None:
        await self.request("PUT", route("calls", call_id, "outcome"), json={"value": value})

    async def erase_call(self, call_id: str) -> None:
        await self.request("DELETE", route("calls", call_id))

    def providers(self) -> AsyncIterator[Provider]:
        return self.pages("/v1/providers")

    async def whisper(self, call_id: str, text: str, **fields: Any) -> Intervention:
        body = {"text": text, **fields}
        return cast(Intervention, await self.request("POST", route("calls", call_id, "whispers"), json=body))

    async def report(self, call_id: str) -> Report:
        return cast(Report, await self.request("GET", route("reports", call_id)))

    async def label_call(self, call_id: str, label: str | None, **fields: Any) -> Report:
        body = {"label": label, **fields}
        return cast(Report, await self.request("POST", route("calls", call_id, "labels"), json=body))

    async def dismiss_finding(
        self, call_id: str, finding_id: str, reason: str, *, by: str | None = None
    ) -> Call:
        path = route("calls", call_id, "findings", finding_id, "dismissal")
        return cast(Call, await self.request("PUT", path, json=given(reason=reason, by=by)))

    async def withdraw_dismissal(self, call_id: str, finding_id: str) -> None:
        await self.request("DELETE", route("calls", call_id, "findings", finding_id, "dismissal"))

    async def mark_called_back(self, call_id: str, is_done: bool = True) -> None:
        await self.request("PUT" if is_done else "DELETE", route("calls", call_id, "call-back"))

    def refusals(self, agent_id: str) -> AsyncIterator[Refusal]:
        return self.pages(route("agents", agent_id, "refusals"))

    def keys(self) -> AsyncIterator[Key]:
        return self.pages("/v1/keys")

    async def current_key(self) -> Key:
        return cast(Key, await self.request("GET", "/v1/keys/current"))

    async def create_key(
        self, name: str, *, scope: str | None = None, expires_at: Moment | None = None
    ) -> NewKey:
        body = given(name=name, scope=scope, expires_at=expires_at)
        return cast(NewKey, await self.request("POST", "/v1/keys", json=body))

    async def revoke_key(self, key_id: str) -> None:
        await self.request("DELETE", route("keys", key_id))

    async def retention(self) -> Retention:
        return cast(Retention, await self.request("GET", "/v1/retention"))

    async def preview_retention(self, days: int) -> RetentionPreview:
        return cast(
            RetentionPreview, await self.request("GET", "/v1/retention/preview", params={"days": days})
        )

    async def set_retention(self, days: int | None) -> Retention:
        return cast(Retention, await self.request("PUT", "/v1/retention", json={"days": days}))

    async def preview_erasure(self, number: str, **fields: Any) -> Erasure:
        return cast(
            Erasure, await self.request("POST", "/v1/erasures/preview", json={"number": number, **fields})
        )

    async def erase_number(self, number: str, **fields: Any) -> Erasure:
        return cast(Erasure, await self.request("POST", "/v1/erasures", json={"number": number, **fields}))

    async def export(self, file: str | PathLike[str]) -> None:
        with answered(), written_whole(file) as output:
            response = await self._send("GET", "/v1/export", {}, stream=True)
            try:
                expect_zip(response)
                async for chunk in response.aiter_bytes():
                    output.write(chunk)
            finally:
                await response.aclose()

    def audit(self, **filters: Any) -> AsyncIterator[AuditEntry]:
        return self.pages("/v1/audit", **filters)

    async def request(self, method: str, path: str, **options: Any) -> Any:
        with answered():
            return body_of(await self._send(method, path, options))

    async def pages(self, path: str, **query: Any) -> AsyncIterator[Any]:
        while True:
            page = await self.request("GET", path, params=given(**query))
            for item in page["data"]:
                yield item
            if not page.get("next_cursor"):
                return
            query["cursor"] = page["next_cursor"]

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> "AsyncSidecar":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send(
        self, method: str, path: str, options: dict[str, Any], *, stream: bool = False
    ) -> httpx.Response:
        building, sending = split(options)
        retries = self._retries
        while True:
            request = self._http.build_request(method, path, **building)
            response = await self._http.send(request, stream=stream, **sending)
            if response.is_success:
                return response
            await response.aread()
            if retries <= 0 or (seconds := pause_before_retry(response, options)) is None:
                return response
            retries -= 1
            await asyncio.sleep(seconds)
