"""Every message is built by the SDK's own classes."""

import json

from livekit.agents import llm
from livekit.agents.voice import events

from adapters.base import Message
from tests.adapters.wires.in_process import InProcessWire


class LiveKitWire(InProcessWire):
    provider = "livekit"

    def __init__(self):
        super().__init__()
        self.history = llm.ChatContext()
        self._calls = {}

    def event(self, kind, **fields):
        return [Message(kind(created_at=self.now, **fields).model_dump(mode="json"), "stream")]

    def _turn(self, role, words, interrupted=False):
        item = self.history.add_message(
            id=f"item_{self.tick()}", role=role, content=words, interrupted=interrupted, created_at=self.now
        )
        return self.event(events.ConversationItemAddedEvent, item=item)

    def caller(self, words):
        heard = self.event(events.UserInputTranscribedEvent, transcript=words, is_final=True)
        return heard + self._turn("user", words)

    def agent(self, words):
        return self._turn("assistant", words)

    def interrupted_agent(self, heard, unheard):
        return self._turn("assistant", heard, interrupted=True)

    def late_caller(self, words):
        return [], self._turn("user", words)

    def tool_call(self, tool_call_id, name, arguments):
        call = self._calls[tool_call_id] = llm.FunctionCall(
            call_id=tool_call_id, name=name, arguments=json.dumps(arguments), created_at=self.tick()
        )
        self.history.insert(call)
        return self.event(events.ToolExecutionUpdatedEvent, update=events.ToolCallStarted(function_call=call))

    def tool_result(self, tool_call_id, name, result):
        output = llm.FunctionCallOutput(
            call_id=tool_call_id, name=name, output=str(result), is_error=False, created_at=self.tick()
        )
        self.history.insert(output)
        ended = events.ToolCallEnded(
            id=tool_call_id, call_id=tool_call_id, message=str(result), status="done"
        )
        return self.event(events.ToolExecutionUpdatedEvent, update=ended) + self.event(
            events.FunctionToolsExecutedEvent,
            function_calls=[self._calls[tool_call_id]],
            function_call_outputs=[output],
        )

    def end(self):
        self.tick()
        return self.event(events.CloseEvent, reason=events.CloseReason.PARTICIPANT_DISCONNECTED)


WIRE = LiveKitWire
