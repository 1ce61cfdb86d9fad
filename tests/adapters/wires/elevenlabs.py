import json

from elevenlabs import types
from elevenlabs.conversational_ai.conversation import ContextualUpdateClientToOrchestratorEvent

from adapters.base import Message
from tests.adapters.wires import Wire

_SDK_TYPES = {
    "agent_response": types.AgentResponseClientEventData,
    "agent_tool_request": types.AgentToolRequestClientEventData,
    "agent_tool_response": types.AgentToolResponseClientEventData,
    "agent_tool_response_full_payload": types.AgentToolResponseFullPayloadClientEventData,
    "client_tool_call": types.ClientToolCallClientEventData,
}


class ElevenLabsWire(Wire):
    provider = "elevenlabs"
    ends_by_closing = True

    def __init__(self, channel="stream"):
        self._channel = channel
        self._event_id = 1
        self._turns = []

    def frame(self, kind, wrapper=None, **data):
        data = {"event_id": self._event_id, **data}
        if kind in _SDK_TYPES:
            _SDK_TYPES[kind].model_validate(data)
        return Message({"type": kind, wrapper or kind: data}, self._channel)

    def _record(self, role, message=None, **fields):
        self._turns.append(
            {"role": role, "message": message, "time_in_call_secs": len(self._turns), **fields}
        )

    def _response(self, words):
        response_id = f"response_{len(self._turns)}"
        return self.frame(
            "agent_response", "agent_response_event", agent_response=words, response_id=response_id
        )

    def start(self):
        kind = "conversation_initiation_metadata"
        return [Message({"type": kind, f"{kind}_event": {"conversation_id": self.call_id}}, self._channel)]

    def caller(self, words):
        self._event_id += 10
        self._record("user", words)
        return [
            self.frame(f"{stage}user_transcript", f"{stage}user_transcription_event", user_transcript=said)
            for stage, said in (("tentative_", words.split()[0]), ("", words))
        ]

    def agent(self, words):
        self._record("agent", words)
        return [self._response(words)]

    def interrupted_agent(self, heard, unheard):
        self._record("agent", heard, interrupted=True, original_message=heard + unheard)
        return [
            self._response(heard + unheard),
            self.frame("interruption", "interruption_event"),
            self.frame(
                "agent_response_correction",
                "agent_response_correction_event",
                original_agent_response=heard + unheard,
                corrected_agent_response=heard,
            ),
        ]

    def late_caller(self, words):
        return [], self.caller(words)

    def tool_call(self, tool_call_id, name, arguments):
        call = {"request_id": tool_call_id, "tool_name": name, "tool_has_been_called": True}
        self._record("agent", tool_calls=[call | {"params_as_json": json.dumps(arguments)}])
        return [
            self.frame(
                "agent_tool_request",
                tool_name=name,
                tool_call_id=tool_call_id,
                tool_type="webhook",
                expects_response=True,
                disable_interruptions=False,
                response_timeout_secs=20,
                execution_mode="immediate",
            )
        ]

    def tool_result(self, tool_call_id, name, result):
        entry = {"request_id": tool_call_id, "tool_name": name, "tool_has_been_called": True}
        entry |= {"type": "webhook", "result_value": json.dumps(result), "is_error": False}
        self._record("agent", tool_results=[entry])
        data = {"tool_name": name, "tool_call_id": tool_call_id, "tool_type": "webhook"}
        data |= {"is_error": False, "is_called": True}
        return [
            self.frame("agent_tool_response", **data),
            self.frame("agent_tool_response_full_payload", **data, full_tool_result=json.dumps(result)),
        ]

    def end(self):
        data = {
            "agent_id": "agent_1",
            "conversation_id": self.call_id,
            "status": "done",
            "transcript": list(self._turns),
            "metadata": {"start_time_unix_secs": 1_790_000_000, "call_duration_secs": len(self._turns)},
        }
        data |= {f"has_{kind}audio": False for kind in ("", "user_", "response_", "auxiliary_")}
        types.GetConversationResponseModel.model_validate(data)
        return [Message({"type": "post_call_transcription", "event_timestamp": 1_790_000_100, "data": data})]

    def note_in(self, action):
        note = action.message["text"]
        assert action.message == ContextualUpdateClientToOrchestratorEvent(note).to_dict()
        return note


WIRE = ElevenLabsWire
