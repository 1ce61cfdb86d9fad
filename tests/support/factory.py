"""Factory agents on the scripted model server.

with ModelServer() as model:
    agent = factory_agent(server, model, conversation={"greeting": "Hi."}, toolbox={"sms": {}})
    model.script(calls("send_sms", body="Hello"), "It is on its way.")
    with chat(agent) as line:
        assert line.say("Text me.") == "It is on its way."
"""

import json
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.model_server import MODEL, Reply, tool_call
from tests.support.server import API_KEY

_TODAY = datetime.now(UTC).date()
MONDAY = str(_TODAY + timedelta(days=14 - _TODAY.weekday()))


def factory_agent(server, model, **fields):
    """The model is the agent's own upstream, so any server will do."""
    return server.agent("factory", **{"upstream": {"base_url": model.url, "model": MODEL}} | fields)


def calls(tool, /, words=None, **arguments):
    """A reply in which the model calls one tool."""
    return Reply(words, tool_calls=[tool_call(tool, arguments, f"call_{uuid4().hex[:8]}")])


@contextmanager
def chat(agent, key=API_KEY, **start):
    url = f"{agent.server.url.replace('http', 'ws', 1)}/v1/agents/{agent.id}/chat"
    with connect(url, additional_headers={"Authorization": f"Bearer {key}"}, proxy=None) as socket:
        yield Chat(socket, start)


class Chat:
    def __init__(self, socket, start):
        self.socket = socket
        # A refusal can close the socket first. Its cause is still there to be read.
        with suppress(ConnectionClosed):
            self.send("start", **start)
        self.started = self.next()
        assert self.started["type"] == "started", self.started
        self.greeting = self.hear()

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def next(self):
        return json.loads(self.socket.recv(timeout=30))

    def hear(self):
        """One whole reply. `last` is the frame that ended it."""
        words = ""
        while (frame := self.next())["type"] == "say":
            words += frame["text"]
        assert frame["type"] == "end_of_reply", frame
        self.last = frame
        return words

    def say(self, text):
        self.send("text", text=text)
        return self.hear()
