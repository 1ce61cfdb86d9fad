import json

from vapi import types

from adapters.base import Message
from tests.adapters.wires import Wire

_BEGAN_MS = 1_790_000_000_000


class VapiWire(Wire):
    """The SDK takes many seconds to build its webhook types, so one slow test checks these messages."""

    provider = "vapi"
    shows_interruptions = False  # Vapi does not say which turn was cut.

    def __init__(self, control_url="https://calls.vapi.ai/call-1/control"):
        self._control_url = control_url
        self._now = _BEGAN_MS
        self._history = []

    def _message(self, kind, **fields):
        stamp = "2026-09-21T14:13:20Z"
        call = {"id": self.call_id, "orgId": "org", "createdAt": stamp, "updatedAt": stamp}
        call["monitor"] = {"controlUrl": self._control_url}
        message = {"type": kind, "timestamp": self._now, "call": call, **fields}
        return Message({"message": message})

    def _record(self, role, message="", **fields):
        self._now += 1000
        entry = {"role": role, "message": message, "time": self._now, **fields}
        self._history.append(entry | {"secondsFromStart": (self._now - _BEGAN_MS) / 1000})

    def _update(self):
        return self._message("conversation-update", messages=list(self._history), messagesOpenAIFormatted=[])

    def _speech(self, role, role_in_history, words):
        self._record(role_in_history, words, endTime=self._now + 1800)
        self._now += 800
        return [
            self._message("transcript", role=role, transcriptType="final", transcript=words),
            self._update(),
        ]

    def start(self):
        return [self._message("status-update", status="in-progress")]

    def caller(self, words):
        return self._speech("user", "user", words)

    def agent(self, words):
        return self._speech("assistant", "bot", words)

    def interrupted_agent(self, heard, unheard):
        return [self._message("user-interrupted"), *self.agent(heard)]

    def late_caller(self, words):
        return [], self.caller(words)

    def tool_call(self, tool_call_id, name, arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        self._record("tool_calls", toolCalls=[{"id": tool_call_id, "type": "function", "function": function}])
        return [self._update()]

    def tool_result(self, tool_call_id, name, result):
        self._record("tool_call_result", toolCallId=tool_call_id, name=name, result=json.dumps(result))
        return [self._update()]

    def end(self):
        reason = "customer-ended-call"
        return [
            self._message("status-update", status="ended", endedReason=reason),
            self._message(
                "end-of-call-report", endedReason=reason, artifact={"messages": self._history}, analysis={}
            ),
        ]

    def note_in(self, action):
        types.ClientInboundMessage.model_validate({"message": action.body})
        assert (action.body["type"], action.body["triggerResponseEnabled"]) == ("add-message", False)
        assert action.body["message"]["role"] == "system"
        return action.body["message"]["content"]


WIRE = VapiWire
