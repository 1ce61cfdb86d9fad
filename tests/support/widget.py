"""An agent with a widget, and a visitor who uses its socket as the page does."""

import json
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.support.speech_server import hum, silence

ORIGIN = "https://clinic.example"
GREETING = "How can I help?"


def widget_agent(server, origin=ORIGIN, **widget):
    """Its `embedding` is what the snippet's route gave."""
    agent = server.agent(
        "factory",
        name="Riverside Dental",
        conversation={"greeting": GREETING, "prompt": "You are a receptionist."},
        widget={"origins": [origin], **widget},
    )
    agent.embedding = server.api.get(f"/v1/agents/{agent.id}/widget").raise_for_status().json()
    return agent


def turns_of(agent):
    return [(turn["role"], turn["text"]) for turn in agent.graded()["transcript"]]


@contextmanager
def visit(server, token, origin=ORIGIN, address="203.0.113.1"):
    url = f"{server.url.replace('http', 'ws')}/v1/widget/{token}"
    with connect(url, origin=origin, additional_headers={"X-Forwarded-For": address}, proxy=None) as socket:
        yield Visitor(socket)


@contextmanager
def greeted(agent, **how):
    with visit(agent.server, agent.embedding["token"], **how) as visitor:
        visitor.until("done")
        yield visitor


class Visitor:
    def __init__(self, socket):
        self.socket = socket
        self.frames = []

    def next(self):
        self.frames.append(json.loads(self.socket.recv(timeout=30)))
        return self.frames[-1]

    def until(self, kind):
        while (frame := self.next())["type"] != kind:
            assert frame["type"] != "ended", frame
        return frame

    def send(self, kind, **members):
        self.socket.send(json.dumps({"type": kind, **members}))

    def pieces(self):
        """The rest of a reply."""
        start = len(self.frames)
        self.until("done")
        return [frame for frame in self.frames[start:] if frame["type"] == "say"]

    def ask(self, text):
        self.send("text", text=text)
        return "".join(piece["text"] for piece in self.pieces()).strip()

    def switch_on_microphone(self):
        self.send("voice", on=True)
        self.until("listening")

    def make_a_sound(self):
        samples = silence(0.3) + hum(0.5) + silence(1)
        for start in range(0, len(samples), 3200):
            self.socket.send(samples[start : start + 3200])
