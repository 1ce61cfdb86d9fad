import json
import threading
from contextlib import contextmanager

from websockets.sync.server import serve

from tests.support.waiting import eventually


@contextmanager
def monitor(server, *sessions, status=None):
    """A stand-in for Retell's monitor. Each session says some words, and closes with a code."""
    remaining, dials = list(sessions), []

    def refuse(connection, request):
        dials.append(request.path)
        return connection.respond(status, "") if status else None

    def play(socket):
        words, code = remaining.pop(0)
        item = {"id": words, "role": "user", "content": words, "time_sec": len(dials)}
        socket.send(json.dumps({"type": "transcript_updated", "transcripts": [item]}))
        socket.close(code)

    with serve(play, "127.0.0.1", 0, process_request=refuse, subprotocols=["bearer"]) as vendor:
        threading.Thread(target=vendor.serve_forever, daemon=True).start()
        options = {"api_url": f"http://127.0.0.1:{vendor.socket.getsockname()[1]}", "monitor": True}
        agent = server.agent("retell", provider_api_key="key", provider_options=options)
        assert server.api.post(f"/v1/agents/{agent.id}/calls", json={"call_id": "c/1"}).status_code == 202
        yield agent, dials


def test_a_dropped_socket_is_dialled_again_and_a_normal_close_ends_the_call(server):
    with monitor(server, ("One.", 1011), ("Two.", 1000)) as (agent, dials):
        call = agent.graded()
    assert dials == ["/v2/monitor-call/c%2F1"] * 2
    assert [turn["text"] for turn in call["transcript"]] == ["One.", "Two."]
    assert "log.gap" in [event["type"] for event in agent.events()]


def test_a_refused_key_is_logged_and_not_tried_again(server):
    with monitor(server, status=401) as (agent, dials):
        [error] = eventually(lambda: [event for event in agent.events() if event["type"] == "error"])
        eventually(lambda: not server.sql("SELECT 1 FROM work WHERE call_id = %s", agent.call()["id"]))
    assert "401" in error["data"]["message"]
    assert len(dials) == 1


def test_an_agent_with_nothing_to_dial_says_so(server):
    agent = server.agent("retell")
    assert server.api.post(f"/v1/agents/{agent.id}/calls", json={"call_id": "c1"}).status_code == 409
