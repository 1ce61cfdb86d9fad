import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.calls import (
    CLAIM,
    FAILURE,
    agent_says,
    called,
    caller,
    delivery,
    ended,
    failed_booking,
    returned,
)
from tests.support.waiting import eventually


def test_frames_in_whispers_out_and_a_normal_close_ends_the_call(server):
    agent = server.agent()
    with agent.stream("c1") as stream:
        for message in (caller("Book Thursday."), called(), returned(FAILURE)):
            assert stream.send(message) == {"ack": stream.seq}
        [whisper] = stream.wait_for(1)
        assert "failed" in whisper["message"]["text"]
        assert agent.call()["status"] == "live"
    assert agent.graded()["end_reason"] == "stream-closed"


def test_a_settled_frame_is_acknowledged_after_its_whisper(server):
    with server.agent().stream("c1") as stream:
        stream.socket.send(json.dumps({"message": failed_booking(), "seq": 1, "settle": True}))
        assert [next(iter(json.loads(stream.socket.recv(10)))) for _ in range(2)] == ["whisper_id", "ack"]


def test_a_dropped_socket_resumes_without_duplicates(server):
    agent = server.agent()
    with agent.stream("c1") as stream:
        stream.send(caller("Yes."))
        stream.socket.close(1011)
    with agent.stream("c1") as stream:
        stream.send(caller("Yes."))
        stream.send(caller("Yes."))
        assert agent.call()["status"] == "live"
    assert len(agent.graded()["transcript"]) == 2


def test_frames_sent_just_before_the_close_are_kept(server):
    agent = server.agent()
    with agent.stream("c1") as stream:
        for number in range(50):
            stream.socket.send(json.dumps({"direction": "server", "message": caller(f"Line {number}.")}))
    assert len(agent.graded()["transcript"]) == 50


def test_webhook_and_stream_make_one_call_and_the_socket_gets_the_whisper(server):
    agent = server.agent()
    with agent.stream("c1") as stream:
        stream.send(caller("Hello."))
        assert agent.send(failed_booking()) == {"whispers": []}
        assert len(stream.wait_for(1)) == 1
    assert len(agent.graded()["transcript"]) == 2


def test_a_bad_frame_is_named_and_the_socket_lives(server):
    with server.agent().stream("c1") as stream:
        stream.socket.send(b"\x00\x01 audio")
        stream.socket.send("{")
        assert "invalid JSON" in json.loads(stream.socket.recv(10))["error"]
        assert "direction" in stream.send(caller("Hi."), direction="sideways")["error"]
        assert "error" not in stream.send(caller("Hi."))


def test_a_declared_gap_makes_a_claim_unverifiable(server):
    agent = server.agent()
    with agent.stream("c1") as stream:
        stream.socket.send(json.dumps({"gap": True}))
        stream.send(delivery(agent_says(CLAIM), ended()))
    assert [finding["kind"] for finding in agent.graded()["findings"]] == ["unverifiable_claim"]


def test_the_handshake_needs_the_stream_token_and_a_call_id(server):
    fields = server.agent().fields
    with_webhook_token = (
        fields["stream_url"].rpartition("/")[0] + "/" + fields["webhook_url"].rpartition("/")[2]
    )
    for url, status in ((f"{with_webhook_token}?call_id=c", 401), (fields["stream_url"], 400)):
        with pytest.raises(InvalidStatus) as refusal, connect(url, proxy=None):
            pass
        assert refusal.value.response.status_code == status


def test_rotating_the_token_closes_an_open_socket(server):
    agent = server.agent()
    with agent.stream("c1") as stream:
        stream.send(caller("Hello."))
        server.api.post(f"/v1/agents/{agent.id}/tokens/stream/rotate")
        with pytest.raises(ConnectionClosed) as closed:
            stream.send(caller("Still there?"))
    assert closed.value.rcvd.code == 1008
    assert len(eventually(agent.call)["transcript"]) == 1
