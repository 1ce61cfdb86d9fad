import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from vapi.types import ClientInboundMessage

from control_plane.limits import MAX_TURN_CHARACTERS, MAX_WEBHOOK_BYTES
from tests.support.calls import (
    CLAIM,
    agent_says,
    caller,
    delivery,
    ended,
    failed_booking,
    vapi_message,
    vapi_sample,
)


def test_the_vapi_sample_is_whispered_about_before_its_next_line(server, vendor):
    agent, lines = server.agent("vapi"), vapi_sample(vendor.url)

    agent.send(*lines[:6])
    assert vendor.requests == []
    agent.send(lines[6])
    [whisper] = vendor.wait_for(1)
    ClientInboundMessage.model_validate({"message": whisper.json})
    assert whisper.path.endswith("/control")
    assert whisper.json["triggerResponseEnabled"] is False
    assert "book_appointment tool failed" in whisper.json["message"]["content"]

    agent.send(*lines[7:])
    call = agent.graded()
    [claim] = [finding for finding in call["findings"] if finding["kind"] == "unbacked_claim"]
    assert claim["reason"] == "tool_failed"
    assert claim["quote"] in lines[9]["message"]["transcript"]
    assert claim["tool_call_id"] == "call_Vq81mKd2"
    assert (call["status"], call["score"], call["score_source"]) == ("ended", 0.4, "deterministic")
    assert [(tool["name"], tool["outcome"]) for tool in call["tools"]] == [("book_appointment", "failed")]
    assert {turn["language"] for turn in call["transcript"]} == {"en"}
    assert [whisper["reason"] for whisper in call["whispers"]] == ["tool_failed", "unbacked_claim"]


def test_the_sample_sent_twice_at_once_is_one_call(server, vendor):
    once, twice = server.agent("vapi"), server.agent("vapi")
    lines = vapi_sample(vendor.url)
    once.send(*lines)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(twice.send, lines * 2))

    for part in ("transcript", "tools", "findings", "score"):
        assert twice.graded()[part] == once.graded()[part]
    assert [event["seq"] for event in twice.events()] == list(range(1, len(twice.events()) + 1))


def test_a_generic_reply_carries_the_whisper_once(server):
    agent = server.agent()
    [whisper] = agent.send(failed_booking())["whispers"]
    assert "failed" in whisper["message"]["text"]
    assert agent.send(delivery(caller("Hello?"))) == {"whispers": []}
    assert [(each["id"], each["status"]) for each in agent.whispers()] == [(whisper["whisper_id"], "sent")]


def test_a_delivery_id_makes_a_retry_harmless(server):
    agent = server.agent()
    for delivery_id in ("a", "a", "b"):
        assert agent.post(delivery(caller("Yes.")), headers={"webhook-id": delivery_id}).status_code == 200
    assert [turn["text"] for turn in agent.call()["transcript"]] == ["Yes.", "Yes."]


@pytest.mark.parametrize(
    ("provider", "body", "status", "cause"),
    [
        ("vapi", b"", 400, "invalid JSON"),
        ("vapi", b'{"message": ', 400, "invalid JSON"),
        ("vapi", b'{"message": "\xff"}', 400, "UTF-8"),
        ("vapi", [], 400, "expected a JSON object"),
        ("vapi", b"[" * 100_000, 400, "nested"),
        ("vapi", vapi_message("transcript", role="user"), 400, "message.transcript"),
        ("vapi", {"message": {"type": "transcript", "role": "user", "transcript": "hi"}}, 400, "no call id"),
        ("vapi", b" " * (MAX_WEBHOOK_BYTES + 1), 413, "8 MiB"),
        (
            "generic",
            delivery(caller("fine"), {"type": "speech", "role": "robot", "text": ""}),
            400,
            "events[1]",
        ),
        ("generic", delivery(caller("a" * (MAX_TURN_CHARACTERS + 1))), 413, "100,000 characters"),
        ("generic", delivery(caller("hi"), call_id="c" * 257), 400, "256 characters"),
        ("generic", delivery(caller("hi", at=1e15)), 400, "seconds since 1970"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_and_stores_nothing(server, provider, body, status, cause):
    agent = server.agent(provider)
    response = agent.post(body)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert cause in response.json()["detail"]
    assert agent.calls() == []


def test_a_refused_tool_result_makes_the_next_claim_unverifiable(server):
    agent = server.agent()
    agent.send(delivery(caller("Please book Thursday.")))
    log = agent.events()
    assert (
        agent.post(delivery({"type": "tool.returned", "tool_call_id": "t", "status": "fine"})).status_code
        == 400
    )
    assert agent.events() == log
    agent.send(delivery(agent_says(CLAIM), ended()))
    assert [finding["kind"] for finding in agent.graded()["findings"]] == ["unverifiable_claim"]


def test_an_oversized_body_with_no_declared_length_is_refused(server):
    chunks = (b" " * 2**20 for _ in range(9))
    assert server.http.post(server.agent().fields["webhook_url"], content=chunks).status_code == 413


def test_a_large_body_is_stored_whole(server):
    agent = server.agent()
    turns = [caller(f"Line {number}: " + "so anyway " * 50, turn_id=str(number)) for number in range(600)]
    agent.send(delivery(*turns))
    assert [turn["text"] for turn in agent.call()["transcript"]] == [turn["text"] for turn in turns]


def test_signatures_are_required_once_there_is_a_secret(server):
    agent = server.agent("vapi", webhook_secret="s3cret")
    body = json.dumps(vapi_message("status-update", status="in-progress")).encode()

    def signed(at, secret=b"s3cret"):
        signature = hmac.digest(secret, f"{at:.0f}.".encode() + body, "sha256").hex()
        return {"x-timestamp": f"{at:.0f}", "x-signature": signature}

    for headers, cause in (({}, "unsigned"), (signed(time.time(), b"x"), "match"), (signed(1e9), "stale")):
        response = agent.post(body, headers=headers)
        assert response.status_code == 401
        assert cause in response.json()["detail"]
    assert agent.calls() == []
    assert agent.post(body, headers=signed(time.time())).status_code == 200


def test_an_unknown_type_is_accepted_and_counted(server):
    agent = server.agent("vapi")
    agent.send(vapi_message("mood-update"), vapi_message("mood-update"), {"message": {"type": "no-call"}})
    counted = server.api.get(f"/v1/agents/{agent.id}").json()["unrecognised_events"]
    assert counted == {"mood-update": 2, "no-call": 1}


def test_nul_and_lone_surrogates_lose_nothing_else(server):
    agent = server.agent()
    agent.send(delivery(caller("a\x00b \ud83d c \\u0000 😀"), agent_says(CLAIM), ended(), call_id="c\x001"))
    assert [turn["text"] for turn in agent.graded()["transcript"]] == ["ab \ufffd c \\u0000 😀", CLAIM]


def test_late_evidence_brings_the_report_up_to_date(server):
    agent = server.agent()
    agent.send(delivery(agent_says(CLAIM, at=20), ended(at=30)))
    assert agent.graded()["score"] < 1
    call = {"type": "tool.called", "tool_call_id": "t", "name": "book_appointment", "at": 10}
    agent.send(
        delivery(call, {"type": "tool.returned", "tool_call_id": "t", "result": {"ok": True}, "at": 11})
    )
    assert (agent.call()["score"], agent.calls()[0]["score"]) == (1, 1)
