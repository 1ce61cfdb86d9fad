"""The REST API. Unlike a link, these wait for the server and raise: keep them off a call's path."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, cast
from urllib.parse import quote

import httpx

from sidecar_client.models import Agent, Call, CallReference, CallSummary, Event, ImportTally, Provider


class ApiError(Exception):
    """`status` is None where the server gave no answer. `problem` is its RFC 9457 document."""

    def __init__(self, status: int | None, detail: str, problem: dict[str, Any] | None = None) -> None:
        super().__init__(detail if status is None else f"HTTP {status}: {detail}")
        self.status = status
        self.detail = detail
        self.problem = problem or {}


class Sidecar:
    """Lists are iterators that fetch each page when it is needed."""

    def __init__(self, url: str, api_key: str, *, timeout: float = 30.0) -> None:
        self._http = httpx.Client(base_url=url, headers=_authorisation(api_key), timeout=timeout)

    def create_agent(self, name: str, provider: str, **fields: Any) -> Agent:
        definition = {"name": name, "provider": provider, **fields}
        return cast(Agent, self.request("POST", "/v1/agents", json=definition))

    def agents(self) -> Iterator[Agent]:
        return self.pages("/v1/agents")

    def agent(self, agent_id: str) -> Agent:
        return cast(Agent, self.request("GET", _path("agents", agent_id)))

    def update_agent(self, agent_id: str, **patch: Any) -> Agent:
        """A JSON Merge Patch: None removes a field."""
        return cast(Agent, self.request("PATCH", _path("agents", agent_id), json=patch))

    def rotate_token(self, agent_id: str, use: str) -> Agent:
        return cast(Agent, self.request("POST", _path("agents", agent_id, "tokens", use, "rotate")))

    def delete_agent(self, agent_id: str) -> None:
        self.request("DELETE", _path("agents", agent_id))

    def attach(self, agent_id: str, provider_call_id: str) -> CallReference:
        """Have the server follow a call in progress over the vendor's own API."""
        body = {"call_id": provider_call_id}
        return cast(CallReference, self.request("POST", _path("agents", agent_id, "calls"), json=body))

    def import_calls(self, agent_id: str, content: bytes, name: str = "upload") -> ImportTally:
        path = _path("agents", agent_id, "imports")
        return cast(ImportTally, self.request("POST", path, content=content, params={"name": name}))

    def calls(self, agent: str | None = None, **filters: Any) -> Iterator[CallSummary]:
        return self.pages("/v1/calls", agent=agent, **filters)

    def call(self, call_id: str) -> Call:
        return cast(Call, self.request("GET", _path("calls", call_id)))

    def events(self, call_id: str) -> Iterator[Event]:
        return self.pages(_path("calls", call_id, "events"))

    def post_outcome(self, call_id: str, value: float | None) -> None:
        """Say what the call was worth. None takes it back."""
        self.request("PUT", _path("calls", call_id, "outcome"), json={"value": value})

    def erase_call(self, call_id: str) -> None:
        self.request("DELETE", _path("calls", call_id))

    def providers(self) -> Iterator[Provider]:
        return self.pages("/v1/providers")

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Any route. `options` are those of `httpx`."""
        try:
            return _body(self._http.request(method, path, **options))
        except httpx.HTTPError as error:
            raise _unanswered(error) from error

    def pages(self, path: str, **query: Any) -> Iterator[Any]:
        while True:
            page = self.request("GET", path, params=_given(query))
            yield from page["data"]
            if not page.get("next_cursor"):
                return
            query["cursor"] = page["next_cursor"]

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> "Sidecar":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncSidecar:
    """`Sidecar`, for an event loop."""

    def __init__(self, url: str, api_key: str, *, timeout: float = 30.0) -> None:
        self._http = httpx.AsyncClient(base_url=url, headers=_authorisation(api_key), timeout=timeout)

    async def create_agent(self, name: str, provider: str, **fields: Any) -> Agent:
        definition = {"name": name, "provider": provider, **fields}
        return cast(Agent, await self.request("POST", "/v1/agents", json=definition))

    def agents(self) -> AsyncIterator[Agent]:
        return self.pages("/v1/agents")

    async def agent(self, agent_id: str) -> Agent:
        return cast(Agent, await self.request("GET", _path("agents", agent_id)))

    async def update_agent(self, agent_id: str, **patch: Any) -> Agent:
        return cast(Agent, await self.request("PATCH", _path("agents", agent_id), json=patch))

    async def rotate_token(self, agent_id: str, use: str) -> Agent:
        return cast(Agent, await self.request("POST", _path("agents", agent_id, "tokens", use, "rotate")))

    async def delete_agent(self, agent_id: str) -> None:
        await self.request("DELETE", _path("agents", agent_id))

    async def attach(self, agent_id: str, provider_call_id: str) -> CallReference:
        body = {"call_id": provider_call_id}
        return cast(CallReference, await self.request("POST", _path("agents", agent_id, "calls"), json=body))

    async def import_calls(self, agent_id: str, content: bytes, name: str = "upload") -> ImportTally:
        path = _path("agents", agent_id, "imports")
        return cast(ImportTally, await self.request("POST", path, content=content, params={"name": name}))

    def calls(self, agent: str | None = None, **filters: Any) -> AsyncIterator[CallSummary]:
        return self.pages("/v1/calls", agent=agent, **filters)

    async def call(self, call_id: str) -> Call:
        return cast(Call, await self.request("GET", _path("calls", call_id)))

    def events(self, call_id: str) -> AsyncIterator[Event]:
        return self.pages(_path("calls", call_id, "events"))

    async def post_outcome(self, call_id: str, value: float | None) -> None:
        await self.request("PUT", _path("calls", call_id, "outcome"), json={"value": value})

    async def erase_call(self, call_id: str) -> None:
        await self.request("DELETE", _path("calls", call_id))

    def providers(self) -> AsyncIterator[Provider]:
        return self.pages("/v1/providers")

    async def request(self, method: str, path: str, **options: Any) -> Any:
        try:
            return _body(await self._http.request(method, path, **options))
        except httpx.HTTPError as error:
            raise _unanswered(error) from error

    async def pages(self, path: str, **query: Any) -> AsyncIterator[Any]:
        while True:
            page = await self.request("GET", path, params=_given(query))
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


def _authorisation(api_key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {api_key.strip()}"}


def _path(*parts: str) -> str:
    return "/".join(["/v1", *(quote(str(part), safe="") for part in parts)])


def _given(query: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in query.items() if value is not None}


def _unanswered(error: httpx.HTTPError) -> ApiError:
    return ApiError(None, f"no answer from the server: {error or type(error).__name__}")


def _body(response: httpx.Response) -> Any:
    try:
        body = response.json() if response.content else None
    except ValueError:
        raise ApiError(response.status_code, "the reply is not JSON; is this a Sidecar server?") from None
    if response.is_success:
        return body
    problem = body if isinstance(body, dict) else {}
    raise ApiError(response.status_code, str(problem.get("detail") or response.reason_phrase), problem)
