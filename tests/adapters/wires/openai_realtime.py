import json
from itertools import count

from openai.types.realtime import RealtimeClientEvent, RealtimeServerEvent
from pydantic import TypeAdapter

from adapters.base import Message
from tests.adapters.wires import Wire

SERVER_EVENT = TypeAdapter(RealtimeServerEvent)
CLIENT_EVENT = TypeAdapter(RealtimeClientEvent)


class OpenAIWire(Wire):
    provider = "openai_realtime"
    may_be_reordered = False  # One socket keeps its order.
    ends_by_closing = True
    note_role = "system"

    def __init__(self, channel="stream"):
        self._channel = channel
        self._numbers = count(1)
        self._last_item = None

    def check(self, frame):
        SERVER_EVENT.validate_python(frame)

    def new_id(self, prefix):
        return f"{prefix}_{next(self._numbers)}"

    def server(self, kind, **fields):
        frame = {"type": kind, "event_id": self.new_id("event"), **fields}
        self.check(frame)
        return Message(frame, self._channel)

    def client(self, kind, **fields):
        frame = {"type": kind, **fields}
        CLIENT_EVENT.validate_python(frame)
        return Message(frame, "stream", "client")

    def added(self, item):
        before, self._last_item = self._last_item, item["id"]
        return self.server("conversation.item.added", previous_item_id=before, item=item)

    def start(self):
        session = {"type": "realtime", "instructions": "Book appointments."}
        return [self.server(kind, session=session) for kind in ("session.created", "session.updated")]

    def late_caller(self, words):
        item_id = self.new_id("item")
        item = {"id": item_id, "type": "message", "role": "user", "content": [{"type": "input_audio"}]}
        at_once = [
            self.server("input_audio_buffer.speech_started", item_id=item_id, audio_start_ms=0),
            self.server("input_audio_buffer.speech_stopped", item_id=item_id, audio_end_ms=900),
            self.added(item),
        ]
        transcript = self.server(
            "conversation.item.input_audio_transcription.completed",
            item_id=item_id,
            content_index=0,
            transcript=words,
            usage={"type": "duration", "seconds": 1},
        )
        return at_once, [transcript]

    def caller(self, words):
        at_once, later = self.late_caller(words)
        return at_once + later

    def begin_reply(self, *deltas):
        """The frames up to the last delta, and the fields that name the reply in later ones."""
        place = {"response_id": self.new_id("resp"), "item_id": self.new_id("item")}
        place |= {"output_index": 0, "content_index": 0}
        item = {"id": place["item_id"], "type": "message", "role": "assistant", "content": []}
        return [
            self.server("response.created", response={"id": place["response_id"], "status": "in_progress"}),
            self.added(item | {"status": "in_progress"}),
            *(self.server("response.output_audio_transcript.delta", **place, delta=each) for each in deltas),
        ], place

    def end_reply(self, place, words, status="completed"):
        content = [{"type": "output_audio", "transcript": words}]
        item = {"id": place["item_id"], "type": "message", "role": "assistant", "content": content}
        response = {"id": place["response_id"], "status": status, "output": [item]}
        return [
            self.server("response.output_audio_transcript.done", **place, transcript=words),
            self.server("response.output_item.done", response_id=response["id"], output_index=0, item=item),
            self.server("response.done", response=response),
        ]

    def agent(self, words):
        frames, place = self.begin_reply(words[:9], words[9:])
        return frames + self.end_reply(place, words)

    def interrupted_agent(self, heard, unheard):
        frames, place = self.begin_reply(heard, unheard)
        return frames + self.end_reply(place, heard + unheard, "cancelled")

    def arguments_done(self, **fields):
        return self.server("response.function_call_arguments.done", output_index=0, **fields)

    def tool_call(self, tool_call_id, name, arguments):
        call = {"call_id": tool_call_id, "name": name}
        item = {"id": self.new_id("item"), "type": "function_call", "status": "in_progress", **call}
        return [
            self.added(item | {"arguments": ""}),
            self.arguments_done(
                response_id=self.new_id("resp"), item_id=item["id"], arguments=json.dumps(arguments), **call
            ),
        ]

    def tool_result(self, tool_call_id, name, result):
        item = {"type": "function_call_output", "call_id": tool_call_id, "output": json.dumps(result)}
        sent = [self.client("conversation.item.create", item=item)] if self._channel == "stream" else []
        return [*sent, self.added(item | {"id": self.new_id("item")})]

    def note_in(self, action):
        event = CLIENT_EVENT.validate_python(action.message)
        assert (event.type, event.item.role) == ("conversation.item.create", self.note_role)
        assert not event.model_extra
        assert not event.item.model_extra
        assert len(event.item.id) <= 32
        return event.item.content[0].text


WIRE = OpenAIWire
