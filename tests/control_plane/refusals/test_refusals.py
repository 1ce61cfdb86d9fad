import hmac
import json
import time
from contextlib import suppress
from uuid import uuid4

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from control_plane.limits import MAX_WEBHOOK_BYTES
from tests.support.calls import caller, delivery
from tests.support.populated import NOWHERE
from tests.support.server import new_account
from tests.support.waiting import eventually


def listed(agent):
    return agent.server.api.get(f"/v1/agents/{agent.id}/refusals").json()["data"]


def counted(agent, total):
    """Each (use, reason) with its count, once they add up to `total`."""
    eventually(lambda: sum(each["count"] for each in listed(agent)) >= total)
    return {(each["use"], each["reason"]): each["count"] for each in listed(agent)}


def denied(url):
    with pytest.raises(InvalidStatus) as refusal:
        connect(url.replace("http", "ws", 1) if url.startswith("http") else url, proxy=None)
    return refusal.value.response.status_code


def test_wrong_tokens_are_counted_for_each_url_and_never_stored(server):
    agent = server.agent()
    urls = agent.fields
    server.api.post(f"/v1/agents/{agent.id}/tokens/webhook/rotate")
    assert [agent.post({}).status_code for _ in range(3)] == [401] * 3
    server.http.get(f"{urls['pull_url']}-mistyped")
    server.http.post(f"{urls['llm_url']}-mistyped/chat/completions")
    assert denied(f"{urls['stream_url']}-mistyped") == denied(f"{urls['llm_url']}-mistyped/c1") == 401
    server.http.post(urls["pull_url"].replace("/pulls/", "/hooks/"))
    assert counted(agent, 8) == {
        ("webhook", "wrong_token"): 3,
        ("pull", "wrong_token"): 1,
        ("llm", "wrong_token"): 2,
        ("stream", "wrong_token"): 1,
        ("webhook", "wrong_url"): 1,
    }
    assert listed(agent)[0]["detail"] == "the token is that of the agent's pull URL"
    stored = str(server.sql("SELECT * FROM refusals"))
    assert not any(
        urls[f"{use}_url"].rpartition("/")[2] in stored for use in ("webhook", "pull", "llm", "stream")
    )


def test_signatures_are_told_apart(server):
    agent = server.agent("vapi", webhook_secret="s3cret")

    def signed(at, secret=b"s3cret"):
        signature = hmac.digest(secret, f"{at:.0f}.{{}}".encode(), "sha256").hex()
        return {"x-timestamp": f"{at:.0f}", "x-signature": signature}

    for headers in ({}, signed(time.time(), b"other"), signed(1e9), signed(time.time())):
        agent.post({}, headers=headers)
    reasons = ("missing_signature", "bad_signature", "stale_signature", "malformed")
    assert counted(agent, 4) == {("webhook", reason): 1 for reason in reasons}
    assert "clock" in next(each["cure"] for each in listed(agent) if each["reason"] == "stale_signature")

    unsigning = server.agent("pipecat", webhook_secret="s3cret")
    unsigning.post({})
    assert counted(unsigning, 1) == {("webhook", "needless_secret"): 1}


@pytest.mark.parametrize("secret", [None, "s3cret"])
def test_another_platforms_webhook_is_named(server, secret):
    agent = server.agent("vapi", webhook_secret=secret)
    agent.post({"event": "call_started", "call": {"call_id": "c1"}})
    assert counted(agent, 1) == {("webhook", "wrong_platform"): 1}
    assert listed(agent)[0]["detail"] == "it reads as a webhook from Retell, not from Vapi"


def test_bad_bodies_are_counted_without_their_words(server):
    agent = server.agent()
    answer = agent.post(delivery({"type": "speech", "role": "my pin is swordfish", "text": "Hello."}))
    assert "swordfish" in answer.text
    server.http.post(agent.fields["pull_url"], content=b"swordfish")
    server.http.post(agent.fields["llm_url"] + "/chat/completions", json={})
    assert denied(agent.fields["llm_url"] + "/c1") == 409
    assert agent.post(b" " * (MAX_WEBHOOK_BYTES + 1)).status_code == 413
    assert counted(agent, 5) == {
        ("webhook", "malformed"): 1,
        ("pull", "malformed"): 1,
        ("llm", "no_model"): 2,
        ("webhook", "too_large"): 1,
    }
    assert listed(agent)[-1]["detail"] == "events[0]: in a speech event, role is missing or has a wrong value"
    assert "swordfish" not in json.dumps(listed(agent))


def test_sockets_and_their_frames(server):
    agent = server.agent()
    assert denied(agent.fields["stream_url"]) == 400
    with agent.stream("c1") as stream:
        assert "error" not in stream.send(caller("Hello."))
        assert "error" in stream.send({"type": "speech"})
        assert "error" in stream.send([])
        with suppress(ConnectionClosed):
            stream.send(caller("x" * MAX_WEBHOOK_BYTES))
    with agent.stream("c2") as stream, pytest.raises(ConnectionClosed):
        server.api.post(f"/v1/agents/{agent.id}/tokens/stream/rotate")
        stream.send(caller("Hello."))
    expected = {"malformed": 1, "bad_frame": 2, "too_large": 1, "wrong_token": 1}
    assert counted(agent, 5) == {("stream", reason): count for reason, count in expected.items()}


def test_frames_of_the_llm_socket(server):
    agent = server.agent("retell", upstream={"base_url": NOWHERE, "model": "talker"})
    with connect(agent.fields["llm_url"].replace("http", "ws", 1) + "/c1", proxy=None) as socket:
        socket.send("not JSON")
        assert counted(agent, 1) == {("llm", "bad_frame"): 1}


def test_a_relayed_webhook_that_is_neither_stored_nor_answered(server):
    agent = server.agent(relay_url=f"{NOWHERE}/private-path")
    assert agent.post(b"not JSON").status_code == 502
    assert counted(agent, 2) == {("webhook", "malformed"): 1, ("webhook", "relay_failed"): 1}
    assert "private-path" not in json.dumps(listed(agent))


def test_nothing_is_kept_for_unknown_or_deleted_agents_or_for_good_requests(server):
    agent, deleted, unknown = server.agent(), server.agent(), uuid4()
    server.api.delete(f"/v1/agents/{deleted.id}")
    agent.send(delivery(caller("Hello.")))
    for path in (f"/v1/hooks/{unknown}/token", "/v1/hooks/no-id/token", deleted.fields["webhook_url"]):
        assert server.http.post(path).status_code == 401
    agent.post(b"")
    assert counted(agent, 1) == {("webhook", "malformed"): 1}
    assert server.sql("SELECT 1 FROM refusals WHERE agent_id IN (%s, %s)", unknown, deleted.id) == []


def test_only_the_owner_reads_and_clears_them(server):
    agent, stranger = server.agent(), new_account(server)
    agent.post(b"")
    counted(agent, 1)
    path = f"/v1/agents/{agent.id}/refusals"
    assert stranger.api.get(path).status_code == stranger.api.delete(path).status_code == 404
    assert server.api.delete(path).status_code == 204
    assert listed(agent) == []
