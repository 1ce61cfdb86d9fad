import json
import re

from adapters.base import Message
from tests.adapters.wires.in_process import InProcessWire


class CartesiaWire(InProcessWire):
    provider = "cartesia"
    may_be_redelivered = False
    may_be_reordered = False

    def __init__(self):
        super().__init__()
        self._arguments = {}

    def heard(self, kind, **fields):
        return [Message({"type": kind, **fields, "event_id": f"ev_{self.tick()}"}, "stream")]

    def output(self, kind, **fields):
        return [Message({"type": kind, **fields, "responding_to": "ev_0"}, "stream", "client")]

    def start(self):
        start = {"type": "start", "call_id": self.call_id, "from": "+12025550143", "to": "+12025550188"}
        return [Message(start, "stream")]

    def caller(self, words):
        began, said = self.heard("user_state", value="speaking"), self.heard("message", content=words)
        return began + said + self.heard("user_state", value="idle")

    def written(self, words):
        pieces = re.findall(r"\s*\S+", words)
        return [
            line for piece in pieces for line in self.output("message", content=piece, interruptible=True)
        ]

    def spoken(self, words):
        began = self.heard("agent_state", value="speaking")
        return began + [line for word in words.split() for line in self.heard("agent_speech", content=word)]

    def idle(self):
        return self.heard("agent_state", value="idle")

    def agent(self, words):
        return self.written(words) + self.output("response_end") + self.spoken(words) + self.idle()

    def interrupted_agent(self, heard, unheard):
        reply = self.written(heard + unheard) + self.output("response_end") + self.spoken(heard)
        return reply + self.heard("user_state", value="speaking") + self.idle()

    def tool_call(self, tool_call_id, name, arguments):
        self._arguments[tool_call_id] = arguments
        return self.output("tool_call", name=name, arguments=arguments, result=None, id=None)

    def tool_result(self, tool_call_id, name, result):
        arguments = self._arguments[tool_call_id]
        return self.output("tool_call", name=name, arguments=arguments, result=json.dumps(result), id=None)


WIRE = CartesiaWire
