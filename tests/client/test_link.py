import asyncio
import json
import logging
import subprocess
import sys
import threading

import pytest
from sidecar_client import Link, Transcription
from sidecar_client import link as link_module

from tests.support.server import Server
from tests.support.waiting import eventually

WAIT = 30
YES = {"type": "speech", "role": "caller", "text": "Yes."}


def finish(link):
    link.close()
    assert link.wait_closed(WAIT)


def test_frames_go_in_order_as_they_were_when_copied(peer):
    link, frame = Link(peer.url, "a b&c"), {"n": 1}
    link.received(frame)
    frame["n"] = 2
    link.sent(json.dumps(frame))
    finish(link)

    assert peer.messages == [{"n": 1}, {"n": 2}]
    assert [each["direction"] for each in peer.frames] == ["server", "client"]
    assert peer.connections[0].request.path == "/stream?call_id=a%20b%26c"
    assert eventually(lambda: peer.close_codes) == [1000]


def test_many_threads_lose_nothing(peer):
    link = Link(peer.url, "c1")
    threads = [
        threading.Thread(target=lambda: [link.received({"n": n}) for n in range(300)]) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    finish(link)

    assert [frame["seq"] for frame in peer.frames] == list(range(1, 1201))


@pytest.mark.parametrize("code", [1001, 1011, 1012, 1013])
def test_only_what_was_not_acknowledged_is_sent_again(peer, code):
    def answer(connection, frame):
        if frame["seq"] == 2 and len(peer.connections) == 1:
            connection.close(code)
        else:
            peer.acknowledge(connection, frame)

    peer.answer = answer
    link = Link(peer.url, "c1")
    link.received({"n": 1})
    link.received({"n": 2})
    finish(link)

    assert peer.messages == [{"n": 1}, {"n": 2}, {"n": 2}]
    assert peer.frames[1] == peer.frames[2]


def test_a_refusal_is_final_and_never_logs_the_token(peer, caplog):
    caplog.set_level(logging.DEBUG, "sidecar_client")
    peer.refusal = 401
    link = Link(f"{peer.url}/secret-token", "c1")
    assert link.wait_closed(WAIT)
    link.received(YES)

    assert (peer.handshakes, link.pending) == (1, 0)
    assert "HTTP 401" in caplog.text
    assert "secret-token" not in caplog.text


def test_a_rotated_token_is_final(peer):
    peer.answer = lambda connection, frame: connection.close(1008)
    link = Link(peer.url, "c1")
    link.received(YES)

    assert link.wait_closed(WAIT)
    assert peer.handshakes == 1


@pytest.mark.parametrize("url", ["", None, "http://127.0.0.1/secret-token", "ws://[", "ws://127.0.0.1:x/"])
def test_a_bad_url_raises_nothing_and_is_not_tried_again(url, caplog):
    link = Link(url, "c1")
    link.received(YES)

    assert link.wait_closed(WAIT)
    assert "stream_url" in caplog.text
    assert "secret-token" not in caplog.text


def test_a_full_buffer_drops_frames_and_says_where(peer):
    peer.refusal = 503
    link = Link(peer.url, "c1", buffer_bytes=1000)
    for n in range(1000):
        link.received({"n": n})
    kept = 1000 - link.dropped
    assert link.pending == kept + 1 < 20
    peer.refusal = None
    eventually(lambda: link.pending == 0)
    link.received({"n": "later"})
    finish(link)

    assert peer.messages == [*({"n": n} for n in range(kept)), "gap", {"n": "later"}]


def test_whatever_else_is_lost_leaves_a_gap(peer):
    def answer(connection, frame):
        is_refused = "gap" in frame or frame["message"] == {"n": "refused"}
        connection.send(json.dumps({"ack": frame["seq"], **({"error": "no"} if is_refused else {})}))

    peer.answer = answer
    circular = {}
    circular["self"] = circular
    link = Link(peer.url, "c1")
    for lost in (circular, {"n": "refused"}, {"too large for the peer": "a b" * 2**19}):
        link.received(lost)
        eventually(lambda: link.pending == 0)
    finish(link)

    assert peer.messages == ["gap", {"n": "refused"}, "gap", "gap"]


def test_a_link_that_gives_up_does_not_end_the_call_on_half_its_frames(peer):
    peer.answer = peer.stall
    link = Link(peer.url, "c1", linger=0.2)
    link.received(YES)
    eventually(lambda: peer.frames)
    finish(link)

    assert (eventually(lambda: peer.close_codes), link.dropped) == ([None], 1)


def test_a_whisper_is_applied_once_even_if_the_callback_raises(peer):
    applied = []

    def apply(whisper):
        applied.append(whisper.id)
        raise RuntimeError("the host's own fault")

    with Link(peer.url, "c1", apply):
        eventually(lambda: peer.connections)
        for whisper_id in ("w1", "w1", "w2"):
            peer.send({"whisper_id": whisper_id, "message": {}})
        eventually(lambda: "w2" in applied)

    assert applied == ["w1", "w2"]


def test_a_whisper_about_a_backlog_is_dropped(peer, monkeypatch):
    monkeypatch.setattr(link_module, "_STALE_AFTER_SECONDS", 0)
    peer.answer, applied = peer.stall, []
    with Link(peer.url, "c1", lambda whisper: applied.append(whisper.id)) as link:
        link.received(YES)
        eventually(lambda: peer.frames)
        for frame in ({"whisper_id": "stale"}, {"ack": 1}, {"whisper_id": "fresh"}):
            peer.send(frame)

        assert eventually(lambda: applied) == ["fresh"]


async def test_settling_ends_after_the_whisper_has_run_on_the_hosts_loop(peer):
    def answer(connection, frame):
        connection.send(json.dumps({"whisper_id": "w1", "message": frame["settle"]}))
        peer.acknowledge(connection, frame)

    async def apply(whisper):
        applied.append((whisper.message, threading.current_thread()))

    peer.answer, applied = answer, []
    async with Link(peer.url, "c1", apply) as link:
        link.received(YES, settle=True)
        assert await link.asettle(WAIT)
        assert applied == [(True, threading.current_thread())]


async def test_a_broken_server_is_waited_for_once_at_most(broken_url):
    async with Link(broken_url, "c1") as link:
        link.received(YES, settle=True)
        assert not link.settle(0.05)
        link.received(YES, settle=True)
        assert not await asyncio.wait_for(link.asettle(3600), WAIT)


def test_a_process_that_exits_at_once_still_delivers(peer):
    script = (
        "import sys, sidecar_client as c\nwith c.Link(sys.argv[1], 'c1') as link: link.received({'n': 1})"
    )
    subprocess.run([sys.executable, "-c", script, peer.url], check=True, timeout=WAIT)

    assert (peer.messages, eventually(lambda: peer.close_codes)) == ([{"n": 1}], [1000])


def test_a_forked_worker_sends_without_being_closed(peer):
    script = f"""
import os, signal, time
from sidecar_client import Link

def deliver(name):
    link = Link({peer.url!r}, name)
    while not link.connected:
        time.sleep(0.01)
    time.sleep(0.05)
    link.received({{"from": name}})
    while link.pending:
        time.sleep(0.01)

deliver("parent")
if os.fork() == 0:
    signal.alarm(20)
    deliver("child")
    os._exit(0)
os.wait()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)

    assert peer.messages == [{"from": "parent"}, {"from": "child"}]


def test_a_gap_makes_a_claim_unverifiable_not_false(server):
    agent = server.agent("generic")
    with Link(agent.fields["stream_url"], "c1", buffer_bytes=1000) as link:
        link.received({"type": "tool.returned", "tool_call_id": "t", "name": "book", "result": "a b" * 500})
        link.received({"type": "speech", "role": "agent", "text": "You're booked for Thursday."})

    assert [finding["kind"] for finding in agent.graded()["findings"]] == ["unverifiable_claim"]


@pytest.mark.slow
def test_a_call_outlives_a_servers_death_with_every_turn_once(server, tmp_path):
    settings = {"data_dir": server.data_dir}
    node = Server(tmp_path, "api", **settings)
    agent = server.agent("generic")
    link = Link(agent.via(node).fields["stream_url"], "c1", linger=150)
    for _ in range(200):
        link.received(YES)
    eventually(lambda: link.pending < 190)
    node.kill()
    with Server(tmp_path, "api", port=node.url.rpartition(":")[2], **settings):
        finish(link)
        assert len(agent.graded()["transcript"]) == 200


def test_transcription_takes_text_roles_and_a_tools_exception(server):
    agent, notes = server.agent("stt"), []
    with Transcription(agent.fields["stream_url"], "c1", notes.append) as call:
        turn = {"type": "Turn", "turn_order": 0, "end_of_turn": True, "transcript": "How can I help?"}
        call.heard(json.dumps(turn), role="agent")
        call.heard("not JSON", role="agent")
        call.tool_returned(call.tool_called("book_appointment"), error=TimeoutError("no answer"))
        assert call.settle(WAIT)
        assert len(notes) == 1

    stored = agent.graded()
    assert [(turn["role"], turn["text"]) for turn in stored["transcript"]] == [("agent", "How can I help?")]
    assert [tool["outcome"] for tool in stored["tools"]] == ["failed"]
