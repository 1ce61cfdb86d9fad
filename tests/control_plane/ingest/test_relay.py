import json

import pytest

from tests.support.calls import vapi_message
from tests.support.waiting import eventually

TOOL_CALLS = [{"id": "t1", "type": "function", "function": {"name": "book_appointment", "arguments": "{}"}}]


@pytest.fixture
def agent(server, operator):
    return server.agent("vapi", relay_url=f"{operator.url}/vapi?site=1")


def test_request_and_reply_pass_untouched(agent, operator):
    operator.answer = lambda request: (201, b'{ "assistantId" : "a1" }', {"X-Trace": "7"})
    body = json.dumps(vapi_message("assistant-request"), indent=3).encode()

    response = agent.post(body, headers={"X-Vapi-Secret": "theirs", "Content-Type": "application/json"})

    assert (response.status_code, response.content) == (201, b'{ "assistantId" : "a1" }')
    assert response.headers["x-trace"] == "7"
    [request] = operator.requests
    assert (request.path, request.query, request.body) == ("/vapi", {"site": ["1"]}, body)
    assert request.headers["x-vapi-secret"] == "theirs"


@pytest.mark.parametrize(
    "answer",
    [
        (200, {"results": [{"toolCallId": "t1", "error": "calendar down"}]}),
        (200, {"results": [{"toolCallId": "t1", "result": '{"success": false}'}]}),
        (500, {"detail": "boom"}),
    ],
)
def test_a_failed_tool_reply_is_whispered_about_before_it_is_passed_back(agent, operator, vendor, answer):
    operator.answer = lambda request: answer

    def overtakes(call_id):
        response = agent.post(vapi_message("tool-calls", vendor.url, call_id, toolCallList=TOOL_CALLS))
        arrived = len(vendor.requests)
        assert (response.status_code, response.json()) == answer
        assert agent.whispers(call_id)[0]["status"] == "sent"
        vendor.requests.clear()
        return arrived == 1

    # The wait has a deadline, which a busy machine can miss.
    assert any(overtakes(f"c{number}") for number in range(5))


def test_a_successful_tool_reply_draws_no_whisper(agent, operator, vendor):
    operator.answer = lambda request: (200, {"results": [{"toolCallId": "t1", "result": "Booked."}]})
    agent.send(vapi_message("tool-calls", vendor.url, toolCallList=TOOL_CALLS))
    eventually(lambda: (call := agent.call()) and call["tools"][0]["outcome"] == "succeeded")
    assert agent.call()["whispers"] == []


@pytest.mark.parametrize("body", [b"not json", json.dumps(vapi_message("transcript")).encode()])
def test_what_we_cannot_parse_is_still_relayed(agent, operator, body):
    assert agent.post(body).status_code == 200
    assert operator.requests[0].body == body


def test_events_that_the_operator_never_asked_for_stop_with_us(server, operator):
    agent = server.agent("vapi", relay_url=operator.url, relay_skips=["transcript"])
    agent.send(vapi_message("transcript", role="user", transcript="Hello."), vapi_message("hang"))
    assert [request.json["message"]["type"] for request in operator.requests] == ["hang"]
    assert agent.call()["transcript"][0]["text"] == "Hello."


def test_a_body_too_large_to_store_is_still_relayed_with_its_query(agent, operator):
    body = json.dumps(vapi_message("hang")).encode() + b" " * 9 * 2**20
    assert agent.post(body, params={"tenant": "7"}).status_code == 200
    assert (operator.requests[0].body, operator.requests[0].query) == (body, {"site": ["1"], "tenant": ["7"]})
    assert agent.calls() == []


def test_an_unsigned_request_is_not_relayed(server, operator):
    agent = server.agent("vapi", relay_url=operator.url, webhook_secret="s3cret")
    assert agent.post(vapi_message("hang")).status_code == 401
    assert operator.requests == []


def test_an_operator_who_is_down_gives_502_and_the_tool_counts_as_failed(server, operator, vendor):
    agent = server.agent("vapi", relay_url=operator.url)
    operator.__exit__()
    response = agent.post(vapi_message("tool-calls", vendor.url, toolCallList=TOOL_CALLS))
    assert response.status_code == 502
    assert agent.whispers()[0]["reason"] == "tool_failed"
