"""Retell's custom-LLM socket."""

import json
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.chats import SYSTEM, assistant, notes_in, said, user
from tests.support.model_server import Reply, error, hang, tool_call

GREETING = "Lakeside Dental."


@pytest.fixture
def retell(proxied):
    socket = {"system_prompt": SYSTEM["content"], "greeting": GREETING, "may_end_call": True}
    return proxied("retell", upstream={"model": "small"}, proxy={"socket": socket})


class Line:
    def __init__(self, socket):
        self.socket = socket
        self.opening = [self.next(), self.next()]

    def send(self, kind, *turns, **fields):
        transcript = [{"role": ("agent", "user")[at % 2], "content": text} for at, text in enumerate(turns)]
        self.socket.send(json.dumps({"interaction_type": kind, "transcript": transcript, **fields}))

    def next(self):
        return json.loads(self.socket.recv(timeout=30))

    def reply(self):
        frames = [self.next()]
        while not frames[-1]["content_complete"]:
            frames.append(self.next())
        [reply_id] = {frame["response_id"] for frame in frames}
        return reply_id, "".join(frame["content"] for frame in frames), frames[-1]["end_call"]


@contextmanager
def dialled(url):
    with connect(f"{url.replace('http', 'ws', 1)}/c1", proxy=None) as socket:
        yield Line(socket)


def test_a_call_from_greeting_to_hang_up(retell, model):
    model.script("I can take a message.", Reply("Goodbye.", tool_calls=[tool_call("end_call", {})]))
    turns = [GREETING, "I want to speak to a real person.", "I can take a message.", "No thanks."]

    with dialled(retell.url) as line:
        line.send("call_details", call={"call_id": "c1", "from_number": "+15550100"})
        line.send("update_only", GREETING, "Let me")
        line.send("response_required", *turns[:2], response_id=1)
        assert line.reply() == (1, "I can take a message.", False)
        line.send("response_required", *turns, response_id=2)
        assert line.reply() == (2, "Goodbye.", True)
        line.send("update_only", *turns, "Goodbye.", "Bye now.")

    assert line.opening[0]["response_type"] == "config"
    assert (line.opening[1]["response_id"], line.opening[1]["content"]) == (0, GREETING)
    assert model.requests[0].messages[:3] == [SYSTEM, assistant(GREETING), user(turns[1])]
    assert "asked for a person" in notes_in(model.requests[0])[0] and not notes_in(model.requests[1])
    call = retell.agent.graded()
    assert (said(call), call["caller_number"]) == ([*turns, "Goodbye.", "Bye now."], "+15550100")


def test_a_newer_request_replaces_a_slow_one_and_pings_are_answered_meanwhile(retell, model):
    model.script(hang(), "Friday, then.")

    with dialled(retell.url) as line:
        line.send("response_required", GREETING, "Thursday", response_id=1)
        model.wait_for(1)
        line.send("ping_pong", timestamp=17)
        assert line.next() == {"response_type": "ping_pong", "timestamp": 17}
        line.send("response_required", GREETING, "Thursday, no, Friday.", response_id=2)
        assert line.reply() == (2, "Friday, then.", False)

    assert said(retell.agent.graded()) == [GREETING, "Thursday, no, Friday.", "Friday, then."]


def test_bad_frames_and_a_failed_model_leave_the_socket_open(retell, model):
    model.script(error(500), "Are you there?")

    with dialled(retell.url) as line:
        for frame in (
            "{",
            "[]",
            "",
            '{"interaction_type": "response_required"}',
            '{"interaction_type": "new"}',
        ):
            line.socket.send(frame)
        line.send("response_required", GREETING, "Hello?", response_id=1)
        assert line.reply() == (1, "", False)
        line.send("reminder_required", GREETING, "Hello?", response_id=2)
        assert line.reply() == (2, "Are you there?", False)

    assert "said nothing" in model.requests[1].prompt
    assert said(retell.agent.graded()) == [GREETING, "Hello?", "Are you there?"]


def test_the_socket_needs_its_token_its_platform_and_a_model(retell, proxied):
    for url, status in ((retell.url + "x", 401), (proxied("vapi").url, 404), (proxied("retell").url, 409)):
        with pytest.raises(InvalidStatus, match=str(status)), dialled(url):
            pass


def test_rotating_the_token_closes_the_socket(retell, server):
    with dialled(retell.url) as line:
        server.api.post(f"/v1/agents/{retell.agent.id}/tokens/llm/rotate")
        line.send("ping_pong", timestamp=1)
        with pytest.raises(ConnectionClosed, match="1008"):
            line.next()
