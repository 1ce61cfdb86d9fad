import json
import sys
from importlib.metadata import distribution
from importlib.util import module_from_spec, spec_from_file_location

from adapters.base import Message
from tests.adapters.wires import Wire


def _plugins_events():
    """The plugin's one module of types. Importing it by name would import all of LiveKit."""
    path = distribution("livekit-plugins-ultravox").locate_file("livekit/plugins/ultravox/realtime/events.py")
    spec = spec_from_file_location("ultravox_plugin_events", path)
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


parse_ultravox_event = _plugins_events().parse_ultravox_event


class UltravoxWire(Wire):
    """A teed WebSocket call. LiveKit's plugin checks each frame: Ultravox's own SDK has no types."""

    provider = "ultravox"
    may_be_reordered = False  # Tool frames have no ordinal.

    def __init__(self, channel="stream"):
        self._channel = channel
        self._ordinal = -1

    def frame(self, kind, direction="server", **fields):
        frame = {"type": kind, **fields}
        parse_ultravox_event(frame)
        return Message(frame, self._channel, direction)

    def transcript(self, role, *, text=None, delta=None, final=False, medium="voice"):
        fields = {"text": text, "delta": delta, "final": final, "ordinal": self._ordinal}
        return self.frame("transcript", role=role, medium=medium, **fields)

    def next_turn(self):
        self._ordinal += 1

    def _speaking(self, words):
        self.next_turn()
        first, *rest = words.split(" ")
        deltas = [self.transcript("agent", delta=delta) for delta in (first, *(f" {word}" for word in rest))]
        return [self.frame("state", state="speaking"), *deltas]

    def _finished(self, words):
        return [self.transcript("agent", text=words, final=True), self.frame("state", state="listening")]

    def start(self):
        return [self.frame("call_started", callId=self.call_id)]

    def caller(self, words, medium="voice"):
        self.next_turn()
        return [self.transcript("user", text=words, final=True, medium=medium)]

    def agent(self, words):
        return [*self._speaking(words), *self._finished(words)]

    def interrupted_agent(self, heard, unheard):
        return [*self._speaking(heard), self.frame("playback_clear_buffer"), *self._finished(heard)]

    def late_caller(self, words):
        return [], self.caller(words)

    def tool_call(self, tool_call_id, name, arguments):
        self.next_turn()
        fields = {"toolName": name, "invocationId": tool_call_id, "parameters": arguments}
        return [self.frame("client_tool_invocation", **fields)]

    def tool_result(self, tool_call_id, name, result):
        self.next_turn()
        return [
            self.frame("client_tool_result", "client", invocationId=tool_call_id, result=json.dumps(result))
        ]

    def end(self):
        times = {"joined": "2026-11-02T09:00:01Z", "ended": "2026-11-02T09:00:34Z"}
        return [
            Message({"event": "call.ended", "call": {"callId": self.call_id, "endReason": "hangup", **times}})
        ]

    def note_in(self, action):
        event = parse_ultravox_event(action.message)
        assert (event.type, event.urgency) == ("user_text_message", "later")
        return event.text


WIRE = UltravoxWire
