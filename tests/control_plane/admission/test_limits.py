"""The limits that docs/limits.md states, against a running server."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed

from adapters.payload import MAX_NESTING
from control_plane import limits
from tests.support.calls import caller, delivery
from tests.support.raw_http import answer_to, connected, head, read_answer
from tests.support.server import API_KEY

KEY = f"Authorization: Bearer {API_KEY}"


@pytest.fixture(scope="module")
def agent(server):
    return server.agent(upstream={"base_url": "http://127.0.0.1:9/v1", "model": "m"})


def test_no_route_waits_for_a_body_that_is_too_large(server, agent):
    """Only the headers are sent, so a route that began to read would not answer."""
    fields = {name: urlsplit(url).path for name, url in agent.fields.items() if name.endswith("_url") and url}
    takes_a_body = [
        (method.upper(), path)
        for path, operations in server.http.get("/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
        if "requestBody" in operation and "/outcome" not in path
    ]
    undeclared = [
        fields["webhook_url"],
        fields["pull_url"],
        fields["pull_url"] + "/tool-results",
        fields["llm_url"] + "/chat/completions",
        f"/v1/agents/{agent.id}/imports",
        "/v1/do-not-call",
        f"/v1/twilio/{agent.id}/voice",
        "/console/sign-in",
    ]
    assert len(takes_a_body) > 25
    for method, path in [*takes_a_body, *(("POST", path) for path in undeclared)]:
        status, _, problem = answer_to(server, head(method, path, KEY, f"Content-Length: {2**31}"))
        assert (path, status) == (path, 413) and "limit of" in problem["detail"]


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(server):
    pieces = (b" " * 2**16 for _ in range(2 + limits.MAX_API_BYTES // 2**16))
    assert server.api.post("/v1/agents", content=pieces).status_code == 413


@pytest.mark.parametrize("depth", [MAX_NESTING + 1, 100_000])
def test_deep_nesting_is_refused_at_every_door(server, agent, depth):
    deep = '{"call_id": "c1", "x": ' + "[" * depth + "]" * depth + "}"
    for url in (
        agent.fields["webhook_url"],
        agent.fields["pull_url"],
        agent.fields["llm_url"] + "/chat/completions",
        "/v1/agents",
        "/v1/test-runs",
        "/v1/memory-evaluations",
        "/v1/do-not-call",
        f"/v1/agents/{agent.id}/imports",
    ):
        response = server.api.post(url, content=deep)
        assert response.status_code in (400, 422), (url, response.text)
    with agent.stream("deep") as stream:
        stream.socket.send(deep)
        assert "64 levels" in json.loads(stream.socket.recv(30))["error"]
        assert stream.send(caller("Still here.")) == {"ack": 1}


def test_a_frame_that_is_too_large_closes_its_socket(agent):
    with agent.stream("large") as stream, pytest.raises(ConnectionClosed):
        stream.socket.send(" " * (limits.MAX_WEBHOOK_BYTES + 1))
        stream.socket.recv(30)


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([caller("a" * (limits.MAX_TURN_CHARACTERS + 1))], "one turn of speech"),
        ([caller("a")] * (limits.MAX_EVENTS_PER_MESSAGE + 1), "one message may add"),
    ],
)
def test_too_much_speech_is_refused(agent, events, cause):
    response = agent.post(delivery(*events, call_id="talkative"))
    assert response.status_code == 413 and cause in response.text
    assert agent.call("talkative") is None


@pytest.mark.parametrize(
    "request_bytes",
    [
        head("GET", "/healthz", "X-Padding: " + "a" * limits.MAX_HEADER_BYTES),
        head("GET", "/healthz", *["X-Padding: a"] * 6000),
        head("GET", "/healthz?" + "a" * limits.MAX_HEADER_BYTES),
        b"GET /healthz HTTP/1.1\r\nX-Endless: " + b"a" * 2**20,
    ],
    ids=["one header", "many headers", "the URL", "no end"],
)
def test_large_headers_are_refused(server, request_bytes):
    status, _, problem = answer_to(server, request_bytes)
    assert status == 431 and "64 KiB" in problem["detail"]


def test_a_body_does_not_count_as_headers(server, agent):
    body = json.dumps(delivery(caller("Hello."), call_id="padded", padding="a" * 200_000)).encode()
    path = urlsplit(agent.fields["webhook_url"]).path
    request = head("POST", path, "X-Padding: " + "a" * 60_000, f"Content-Length: {len(body)}") + body
    assert answer_to(server, request)[0] == 200


def test_nor_does_the_end_of_one_that_arrives_with_the_next_requests_first_line(server):
    body, following = b"a" * 100_000, head("GET", "/healthz")
    with connected(server) as connection:
        connection.sendall(head("GET", "/healthz", f"Content-Length: {len(body)}") + body + following[:10])
        assert read_answer(connection)[0] == 200
        connection.sendall(following[10:])
        assert read_answer(connection)[0] == 200


def test_what_is_not_http_gets_a_problem_document(server):
    assert answer_to(server, b"hello\r\n\r\n")[2]["detail"] == "this is not a valid HTTP request"


@pytest.mark.slow
def test_a_slow_sender_is_timed_out(server, agent):
    unfinished = {
        b"GET /healthz HTTP/1.1\r\nX-Slow": "the headers did not arrive within 10 seconds",
        head("POST", urlsplit(agent.fields["webhook_url"]).path, "Content-Length: 9"): "within 30 seconds",
        head("POST", f"/v1/agents/{agent.id}/imports", KEY, "Content-Length: 9"): "for 30 seconds",
    }
    with ThreadPoolExecutor() as pool, connected(server) as answered:
        answers = pool.map(lambda request: answer_to(server, request), unfinished)
        answered.sendall(head("POST", "/v1/agents", KEY, f"Content-Length: {2**31}"))
        assert read_answer(answered)[0] == 413
        answered.sendall(b"more of the body")
        assert answered.recv(1) == b""
        for (status, _, problem), cause in zip(answers, unfinished.values(), strict=True):
            assert status == 408 and cause in problem["detail"]


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[3] / "docs" / "limits.md").read_text()
    for name, value in vars(limits).items():
        if name.endswith("_BYTES"):
            unit, size = next(
                (unit, 2**power)
                for unit, power in (("GiB", 30), ("MiB", 20), ("KiB", 10))
                if value >= 2**power
            )
            assert f"{value // size} {unit}" in page, name
        elif name.isupper():
            assert f"{value:,} " in page, name
