import json

from deepgram.agent.v1 import types
from deepgram.agent.v1.socket_client import V1SocketClientResponse
from pydantic import TypeAdapter

from adapters.base import Message
from tests.adapters.wires import Wire

PROMPT = "You answer the phone for Fernhill Hearing."

_SERVER_FRAME = TypeAdapter(V1SocketClientResponse)
_CLIENT_TYPES = {
    "Settings": types.AgentV1Settings,
    "UpdatePrompt": types.AgentV1UpdatePrompt,
    "UpdateThink": types.AgentV1UpdateThink,
    "InjectUserMessage": types.AgentV1InjectUserMessage,
    "FunctionCallResponse": types.AgentV1SendFunctionCallResponse,
}


def server(kind, **fields):
    frame = {"type": kind, **fields}
    assert not _SERVER_FRAME.validate_python(frame).model_extra
    return Message(frame, "stream")


def client(type, **fields):
    frame = {"type": type, **fields}
    assert not _CLIENT_TYPES[type].model_validate(frame).model_extra
    return Message(frame, "stream", "client")


def think(prompt):
    return {"provider": {"type": "open_ai", "model": "gpt-4o-mini"}, "prompt": prompt}


class DeepgramWire(Wire):
    provider = "deepgram_agent"
    may_be_redelivered = False
    ends_by_closing = True

    def start(self, agent=None):
        settings = client("Settings", audio={}, agent=agent or {"think": think(PROMPT)})
        return [server("Welcome", request_id="r1"), settings, server("SettingsApplied")]

    def _text(self, role, words):
        return [server(kind, role=role, content=words) for kind in ("ConversationText", "History")]

    def caller(self, words):
        return [server("UserStartedSpeaking"), *self._text("user", words)]

    def agent(self, words):
        return [*self._text("assistant", words), server("AgentAudioDone")]

    def interrupted_agent(self, heard, unheard):
        return self._text("assistant", heard + unheard)

    def tool_call(self, tool_call_id, name, arguments):
        function = {"id": tool_call_id, "name": name, "arguments": json.dumps(arguments), "client_side": True}
        return [server("FunctionCallRequest", functions=[function])]

    def tool_result(self, tool_call_id, name, result):
        run, content = {"id": tool_call_id, "name": name}, json.dumps(result)
        entry = run | {"client_side": True, "arguments": "{}", "response": content}
        return [
            client("FunctionCallResponse", **run, content=content),
            server("History", function_calls=[entry]),
        ]

    def note_in(self, action):
        frame = client(**action.message).body
        assert frame["type"] == "UpdatePrompt"
        assert frame["prompt"].startswith(f"{PROMPT}\n\n")
        return frame["prompt"].removeprefix(PROMPT)


WIRE = DeepgramWire
