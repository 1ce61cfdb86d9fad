from adapters.base import Message
from tests.adapters.wires import Wire


class GenericWire(Wire):
    provider = "generic"

    def __init__(self):
        self._now = 1_790_000_000

    def _event(self, kind, **fields):
        self._now += 1
        return [Message({"call_id": self.call_id, "type": kind, "at": self._now, **fields})]

    def start(self):
        return self._event("call.started")

    def caller(self, words):
        return self._event("speech", role="caller", text=words)

    def agent(self, words):
        return self._event("speech", role="agent", text=words)

    def interrupted_agent(self, heard, unheard):
        return self._event("speech", role="agent", text=heard, interrupted=True)

    def late_caller(self, words):
        return [], self.caller(words)

    def tool_call(self, tool_call_id, name, arguments):
        return self._event("tool.called", tool_call_id=tool_call_id, name=name, arguments=arguments)

    def tool_result(self, tool_call_id, name, result):
        return self._event("tool.returned", tool_call_id=tool_call_id, result=result)

    def end(self):
        return self._event("call.ended")

    def note_in(self, action):
        assert action.message["type"] in ("whisper", "preamble")
        return action.message["text"]


WIRE = GenericWire
