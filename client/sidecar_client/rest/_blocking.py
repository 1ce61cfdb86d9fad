import time
from collections.abc import Iterator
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


class Sidecar:
    """Lists are iterators that fetch each page when it is needed.

    A request that the server asks to have again is sent up to `retries` more times, where that is safe.
    """

    def __init__(self, url: str, api_key: str, *, timeout: float = 30.0, retries: int = 2) -> None:
        self._http = httpx.Client(base_url=url, headers=authorisation(api_key), timeout=timeout)
        self._retries = retries

    def create_agent(self, name: str, provider: str, **fields: Any) -> Agent:
        definition = {"name": name, "provider": provider, **fields}
        return cast(Agent, self.request("POST", "/v1/agents", json=definition))

    def agents(self) -> Iterator[Agent]:
        return self.pages("/v1/agents")

    def agent(self, agent_id: str) -> Agent:
        return cast(Agent, self.request("GET", route("agents", agent_id)))

    def update_agent(self, agent_id: str, **patch: Any) -> Agent:
        """A JSON Merge Patch: None removes a field."""
        return cast(Agent, self.request("PATCH", route("agents", agent_id), json=patch))

    def rotate_token(self, agent_id: str, use: str, *, overlap_seconds: float | None = None) -> Agent:
        """The old URL goes on working for `overlap_seconds`."""
        path = route("agents", agent_id, "tokens", use, "rotate")
        return cast(Agent, self.request("POST", path, json=given(overlap_seconds=overlap_seconds)))

    def delete_agent(self, agent_id: str) -> None:
        self.request("DELETE", route("agents", agent_id))

    def attach(self, agent_id: str, provider_call_id: str) -> CallReference:
        """Have the server follow a call in progress over the vendor's own API."""
        body = {"call_id": provider_call_id}
        return cast(CallReference, self.request("POST", route("agents", agent_id, "calls"), json=body))

    def import_calls(self, agent_id: str, content: bytes, name: str = "upload") -> ImportTally:
        path = route("agents", agent_id, "imports")
        return cast(ImportTally, self.request("POST", path, content=content, params={"name": name}))

    def calls(self, agent: str | None = None, **filters: Any) -> Iterator[CallSummary]:
        return self.pages("/v1/calls", agent=agent, **filters)

    def call(self, call_id: str) -> Call:
        return cast(Call, self.request("GET", route("calls", call_id)))

    def events(self, call_id: str) -> Iterator[Event]:
        return self.pages(route("calls", call_id, "events"))

    def post_outcome(self, call_id: str, value: float | None) -> None:
        """Say what the call was worth. None takes it back."""
        self.request("PUT", route("calls", call_id, "outcome"), json={"value": value})

    def erase_call(self, call_id: str) -> None:
        self.request("DELETE", route("calls", call_id))

    def providers(self) -> Iterator[Provider]:
        return self.pages("/v1/providers")

    def whisper(self, call_id: str, text: str, **fields: Any) -> Intervention:
        """Pass a note of your own to a live call's agent."""
        body = {"text": text, **fields}
        return cast(Intervention, self.request("POST", route("calls", call_id, "whispers"), json=body))

    def report(self, call_id: str) -> Report:
        return cast(Report, self.request("GET", route("reports", call_id)))

    def label_call(self, call_id: str, label: str | None, **fields: Any) -> Report:
        """Overrule the judge, with a `reason` and for a `criterion` if you like. None takes it back."""
        body = {"label": label, **fields}
        return cast(Report, self.request("POST", route("calls", call_id, "labels"), json=body))

    def dismiss_finding(self, call_id: str, finding_id: str, reason: str, *, by: str | None = None) -> Call:
        """Mark a finding as a false alarm. Gives the rescored call."""
        path = route("calls", call_id, "findings", finding_id, "dismissal")
        return cast(Call, self.request("PUT", path, json=given(reason=reason, by=by)))

    def withdraw_dismissal(self, call_id: str, finding_id: str) -> None:
        self.request("DELETE", route("calls", call_id, "findings", finding_id, "dismissal"))

    def mark_called_back(self, call_id: str, is_done: bool = True) -> None:
        self.request("PUT" if is_done else "DELETE", route("calls", call_id, "call-back"))

    def refusals(self, agent_id: str) -> Iterator[Refusal]:
        """What the agent's URLs have turned away, and why."""
        return self.pages(route("agents", agent_id, "refusals"))

    def keys(self) -> Iterator[Key]:
        return self.pages("/v1/keys")

    def current_key(self) -> Key:
        return cast(Key, self.request("GET", "/v1/keys/current"))

    def create_key(self, name: str, *, scope: str | None = None, expires_at: Moment | None = None) -> NewKey:
        """Its `key` is never shown again."""
        body = given(name=name, scope=scope, expires_at=expires_at)
        return cast(NewKey, self.request("POST", "/v1/keys", json=body))

    def revoke_key(self, key_id: str) -> None:
        self.request("DELETE", route("keys", key_id))

    def retention(self) -> Retention:
        return cast(Retention, self.request("GET", "/v1/retention"))

    def preview_retention(self, days: int) -> RetentionPreview:
        return cast(RetentionPreview, self.request("GET", "/v1/retention/preview", params={"days": days}))

    def set_retention(self, days: int | None) -> Retention:
        """Older calls start to be erased within seconds. None keeps them all."""
        return cast(Retention, self.request("PUT", "/v1/retention", json={"days": days}))

    def preview_erasure(self, number: str, **fields: Any) -> Erasure:
        return cast(Erasure, self.request("POST", "/v1/erasures/preview", json={"number": number, **fields}))

    def erase_number(self, number: str, **fields: Any) -> Erasure:
        """Erase all that the account holds about a phone number, but its do-not-call entry."""
        return cast(Erasure, self.request("POST", "/v1/erasures", json={"number": number, **fields}))

    def export(self, file: str | PathLike[str]) -> None:
        """Save the account's data as a zip, which appears only once it is whole."""
        with answered(), written_whole(file) as output:
            response = self._send("GET", "/v1/export", {}, stream=True)
            try:
                expect_zip(response)
                for chunk in response.iter_bytes():
                    output.write(chunk)
            finally:
                response.close()

    def audit(self, **filters: Any) -> Iterator[AuditEntry]:
        """Who changed what, and who read which call. Newest first."""
        return self.pages("/v1/audit", **filters)

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Any route. `options` are those of `httpx`."""
        with answered():
            return body_of(self._send(method, path, options))

    def pages(self, path: str, **query: Any) -> Iterator[Any]:
        while True:
            page = self.request("GET", path, params=given(**query))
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

    def _send(
        self, method: str, path: str, options: dict[str, Any], *, stream: bool = False
    ) -> httpx.Response:
        building, sending = split(options)
        retries = self._retries
        while True:
            request = self._http.build_request(method, path, **building)
            response = self._http.send(request, stream=stream, **sending)
            if response.is_success:
                return response
            response.read()
            if retries <= 0 or (seconds := pause_before_retry(response, options)) is None:
                return response
            retries -= 1
            time.sleep(seconds)
