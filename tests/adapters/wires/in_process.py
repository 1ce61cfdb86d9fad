from adapters.base import Message
from tests.adapters.wires import Wire


class InProcessWire(Wire):
    ends_by_closing = True

    def __init__(self):
        self.now = 1_790_000_000

    def tick(self):
        self.now += 1
        return self.now

    def start(self):
        return [Message({"type": "start", "at": self.tick()}, "stream")]

    def note_in(self, action):
        assert action.message["type"] in ("whisper", "preamble")
        return action.message["text"]
