"""Every route and socket that the server has, tried by those who should not get in."""

import json
import re
from contextlib import suppress
from typing import NamedTuple
from uuid import uuid4

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from control_plane.accounts.route_rules import RULES
from tests.support.console import Visitor
from tests.support.furnished import NUMBER, SPOKEN, WRITTEN, Furnished, token_in
from tests.support.keys import entries, with_key
from tests.support.model_server import ModelServer
from tests.support.routes import ROUTES
from tests.support.server import new_account

PUBLIC = {
    "GET /healthz",
    "GET /readyz",
    "GET /openapi.json",
    "GET /widget.js",
    "GET /widget-microphone.js",
    "GET /console/sign-in",
    "GET /console/static/{version}/{name:path}",
}
# These take no API key, but a token, a signature or a link of their own.
OWN_CREDENTIAL = re.compile(r"\{token\}|/v1/twilio/|/metrics|POST /console/sign-in$|/sign-in/\{link\}")
GATEWAY = "/console/api/v1/{route:path}"
KEYED = [
    (method, path)
    for method, path in ROUTES
    if f"{method} {path}" not in PUBLIC and not OWN_CREDENTIAL.search(f"{method} {path}") and path != GATEWAY
]
BEHIND_THE_GATEWAY = {"POST": "calls/{call_id}/judge", "WS": "agents/{agent_id}/chat"}
# Valid bodies, for the routes that would otherwise refuse the body before they look for the id.
BODIES = {
    "PATCH /v1/phone/numbers/{number_id}": {"agent_id": None},
}
# The account has no recording, and the two versions to compare go in the query.
NOTHING_TO_SHOW = {"/v1/calls/{call_id}/recording", "/v1/agents/{agent_id}/directive/compare"}

ANY_KEY_MAY_SEND = {"POST /console/playground", "POST /console/sign-out"}
REVIEWING = re.compile(r"/labels$|/dismissal$|/call-back$")
SPENDING = re.compile(r"/widget$|/chat$")
ADMINISTERING = re.compile(
    r"/v1/keys(?!/current)|/audit$|/v1/export|/erasures|/settings/data"
    r"|PUT /v1/retention|DELETE /v1/calls/[^/]+$"
)


class Answer(NamedTuple):
    status: int
    text: str


class Caller:
    """One way of asking: with a key and its session, or with neither."""

    def __init__(self, server, holder=None):
        self.url = server.url
        self.http = Visitor(server.url, holder.key) if holder else server.client("none")
        self.http.headers.pop("Authorization", None)
        self.headers = {"Authorization": f"Bearer {holder.key}"} if holder else {}
        self.csrf_token = getattr(self.http, "csrf_token", "")

    def ask(self, method, address, body=None):
        if method == "WS":
            return self._open(address)
        headers = {**self.headers, "X-CSRF-Token": self.csrf_token, "Idempotency-Key": uuid4().hex}
        body = None if method in ("GET", "DELETE") else body or {}
        with self.http.stream(method, address, json=body, headers=headers) as response:
            if response.headers.get("content-type", "").startswith("text/event-stream"):
                return Answer(200, next((line for line in response.iter_lines() if "<" in line), ""))
            text = response.read().decode(errors="replace")
        is_sent_away = response.headers.get("location", "").startswith("/console/sign-in?")
        return Answer(401 if is_sent_away else response.status_code, text)

    def _open(self, address):
        """A socket that is refused in its first frame is given the status that its words stand for."""
        cookies = "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())
        url = f"{self.url.replace('http', 'ws', 1)}{address}?call_id=c9&csrf_token={self.csrf_token}"
        try:
            with connect(url, additional_headers={**self.headers, "Cookie": cookies}, proxy=None) as socket:
                with suppress(ConnectionClosed):
                    socket.send("{}")
                frame = socket.recv(timeout=30)
        except InvalidStatus as denial:
            return Answer(denial.response.status_code, "")
        words = {"valid API key": 401, "not_allowed": 401, "scope": 403, "no such agent": 404}
        return Answer(next((status for said, status in words.items() if said in frame), 101), frame)


@pytest.fixture(scope="module")
def owner(server):
    with ModelServer("Of course.") as model:
        yield Furnished(server, model)


def address_of(path, owner, **others):
    ids = owner.ids | ({"call_id": owner.chat_call_id} if "/chat/" in path else {}) | others
    return re.sub(r"\{(\w+).*?\}", lambda name: str(ids[name[1]]), path)


def ways_to(path):
    """The console's gateway is a second way to every route of the API."""
    return [path, f"/console/api{path}"] if path.startswith("/v1/") else [path]


def last_of_all(route):
    return route[1] == "/console/sign-out"


def test_every_route_that_takes_a_key_has_a_rule():
    assert set(RULES) == {f"{method} {path}" for method, path in KEYED}
    assert {f"{method} {path}" for method, path in ROUTES} >= PUBLIC
    for route, rule in RULES.items():
        changes_nothing = route.startswith("GET") or re.search(r"/playground$|drafts?$|/preview$", route)
        assert (rule.kind != "change") == bool(changes_nothing), route


def test_no_route_or_socket_lets_in_a_caller_with_no_key_or_with_another_accounts(server, owner):
    theirs = new_account(server)
    their_agent = theirs.agent("retell")
    nobody, stranger = Caller(server), Caller(server, theirs)
    private = [SPOKEN, WRITTEN, NUMBER[1:], *owner.secrets]
    before = owner.account.api.get("/v1/agents").json(), entries(owner.account)
    agent_id, faults = owner.ids["agent_id"], []
    naming_the_agent = {
        "POST /v1/campaigns": {"name": "A", "agent_id": agent_id},
        "POST /v1/phone/calls": {"to": NUMBER, "agent_id": agent_id},
        "POST /v1/phone/numbers": {"number": NUMBER, "agent_id": agent_id},
        "POST /v1/test-runs": {
            "target": {"agent": agent_id},
            "scenarios": [{"name": "A", "script": ["Hi."]}],
        },
        "POST /console/playground": {"agent": agent_id, "steps": []},
    }

    def expect(who, method, address, statuses, body=None, saying=""):
        status, text = who.ask(method, address, body)
        if status not in statuses or saying not in text or any(each in text for each in private):
            faults.append(("nobody" if who is nobody else "stranger", method, address, status, text[:200]))

    for method, path in sorted(ROUTES, key=last_of_all):
        route = f"{method} {path}"
        if route in PUBLIC:
            continue
        if path == GATEWAY:
            path = path.replace("{route:path}", BEHIND_THE_GATEWAY.get(method, "agents/{agent_id}"))
        if OWN_CREDENTIAL.search(route):
            use = {"hooks": "webhook", "streams": "stream", "pulls": "pull"}.get(
                (path + "/").split("/")[2], "llm"
            )
            # Twilio's socket is denied with 403, and with no token set there are no metrics.
            refused = {404} if path.startswith("/metrics") else {403} if path.endswith("/relay") else {401}
            for who, token in (
                (nobody, "none"),
                (stranger, theirs.key),
                (stranger, token_in(their_agent, use)),
            ):
                expect(who, method, address_of(path, owner, token=token, link=token), refused)
            continue
        address = address_of(path, owner)
        expect(nobody, method, address, {401})
        if "{" in path:
            expect(stranger, method, address, {404}, BODIES.get(route))
        elif method == "GET":
            for query in ("", f"?agent={owner.agents[1].id}", f"?call={owner.ids['call_id']}"):
                expect(stranger, method, address + query, range(200, 500))
        elif route in naming_the_agent:
            expect(stranger, method, address, {404, 422}, naming_the_agent[route], "no such agent")
        else:
            expect(stranger, method, address, range(200, 500))
        if "{" in path.partition("{agent_id}")[2].replace("{use}", "").replace("{part}", ""):
            # Their own agent must not be a way to a thing of the owner's.
            own = address_of(path, owner, agent_id=their_agent.id)
            expect(stranger, method, own, {404, 409, 422} - ({422} if method == "GET" else set()))

    assert faults == []
    assert (owner.account.api.get("/v1/agents").json(), entries(owner.account)) == before


def may(scope, route):
    """What docs/security.md promises, said without the table of rules."""
    if ADMINISTERING.search(route):
        return False
    if scope == "write" or route in ANY_KEY_MAY_SEND:
        return True
    if route.startswith("GET"):
        return not SPENDING.search(route)
    return scope == "reviewer" and bool(REVIEWING.search(route))


@pytest.mark.parametrize(
    "scope", ["read-only", *(pytest.param(each, marks=pytest.mark.slow) for each in ("reviewer", "write"))]
)
def test_a_lesser_key_may_do_only_what_its_scope_says(server, owner, scope):
    holder = with_key(owner.account, scope)
    caller, faults, recorded = Caller(server, holder), [], set()
    # What is allowed to change something is aimed at nothing, so that the account stays as it is.
    nothing = {name: uuid4() for name in owner.ids if name.endswith("_id")} | {"phone": "+12025550179"}

    for method, path in sorted(KEYED, key=last_of_all):
        route = f"{method} {path}"
        is_allowed, is_read = may(scope, route), method == "GET"
        address = address_of(path, owner, **(nothing if is_allowed and not is_read else {}))
        for way in ways_to(address)[: 1 if is_allowed else 2]:
            status, text = caller.ask(method, way)
            if (status == 403) == is_allowed or status >= 500:
                faults.append((route, status, text[:200]))
            if is_allowed and is_read and "{" in path and status >= 400 and path not in NOTHING_TO_SHOW:
                faults.append((route, "names nothing real", status, text[-200:]))
            if scope != "write" and any(secret in text for secret in owner.secrets):
                faults.append((route, "shows a secret"))
            if not is_allowed or SPOKEN in text or NUMBER[1:] in text:
                recorded.add((RULES[route].action, "succeeded" if is_allowed else "refused"))

    assert faults == []
    record = entries(owner.account, key=holder.key_id)
    assert ("call.read", "succeeded") in recorded
    assert recorded - {(each["action"], each["outcome"]) for each in record} == set()
    assert not any(each in json.dumps(record) for each in (SPOKEN, WRITTEN, "1202555", *owner.secrets))
