import json

from google.genai import types

from adapters.base import Message
from tests.adapters.wires import Wire


def server(**frame):
    types.LiveServerMessage.model_validate_json(json.dumps(frame))
    return Message(frame, "stream")


def client(**frame):
    types.LiveClientMessage.model_validate_json(json.dumps(frame))
    return Message(frame, "stream", "client")


def content(**fields):
    return server(serverContent=fields)


def heard(*fragments):
    return [content(inputTranscription={"text": each}) for each in fragments]


def said(*fragments):
    return [content(outputTranscription={"text": each}) for each in fragments]


def reply_ends():
    return [content(generationComplete=True), content(turnComplete=True)]


class GeminiWire(Wire):
    provider = "gemini_live"
    may_be_redelivered = False
    ends_by_closing = True

    def start(self, model="models/gemini-2.5-flash-native-audio-preview-12-2025"):
        setup = {"model": model, "inputAudioTranscription": {}, "outputAudioTranscription": {}}
        return [client(setup=setup), server(setupComplete={})]

    def caller(self, words):
        return heard(f" {words[:3]}", words[3:])

    def agent(self, words):
        return [*said(words[:9], words[9:]), *reply_ends()]

    def interrupted_agent(self, heard, unheard):
        return [*said(heard), content(interrupted=True), content(turnComplete=True)]

    def late_caller(self, words):
        """A transcript that trails the whole reply cannot be told from the caller's next turn."""
        return self.caller(words), []

    def tool_call(self, tool_call_id, name, arguments):
        return [server(toolCall={"functionCalls": [{"id": tool_call_id, "name": name, "args": arguments}]})]

    def tool_result(self, tool_call_id, name, result):
        answer = {"id": tool_call_id, "name": name, "response": {"output": result}}
        return [client(toolResponse={"functionResponses": [answer]})]

    def note_in(self, action):
        sent = types.LiveClientMessage.model_validate_json(json.dumps(action.message)).client_content
        [turn] = sent.turns
        assert (sent.turn_complete, turn.role) == (False, "user")
        return turn.parts[0].text


WIRE = GeminiWire
