import json

import httpx
from pydantic import TypeAdapter
from retell import Retell
from retell.types import PhoneCallResponse
from retell.types.phone_call_response import TranscriptWithToolCall

from adapters.base import Message
from tests.adapters.wires import Wire

BEGAN_MS = 1_790_000_000_000
_TRANSCRIPT = TypeAdapter(list[TranscriptWithToolCall])


def sdk_request(use):
    """The request that the vendor's SDK makes in `use(client)`. Nothing leaves the process."""
    made = []
    transport = httpx.MockTransport(lambda request: made.append(request) or httpx.Response(200, json={}))
    use(Retell(api_key="key", base_url="http://127.0.0.1", http_client=httpx.Client(transport=transport)))
    return made[0].method, made[0].url.path, json.loads(made[0].content or "null")


class RetellWire(Wire):
    provider = "retell"
    definition = {"provider_api_key": "key"}
    shows_interruptions = False

    def __init__(self):
        self._seconds = 0.0
        self._items = []

    def call(self, **fields):
        call = {
            "call_type": "phone_call",
            "call_id": self.call_id,
            "agent_id": "agent_1",
            "agent_version": 1,
            "call_status": "ongoing",
            "direction": "inbound",
            "from_number": "+12025550167",
            "to_number": "+12025550100",
            "start_timestamp": BEGAN_MS,
            **fields,
        }
        PhoneCallResponse.model_validate(call)
        return call

    def add(self, **item):
        self._items.append(item)
        _TRANSCRIPT.validate_python(self._items)
        body = {"event": "transcript_updated", "call": self.call()}
        return [Message(body | {"transcript_with_tool_calls": list(self._items)})]

    def _speech(self, role, content):
        words = []
        for word in content.split():
            words.append({"word": word, "start": self._seconds + 0.25, "end": self._seconds + 0.5})
            self._seconds += 0.5
        first_word = self.add(role=role, content=words[0]["word"], words=words[:1])
        self._items.pop()
        return first_word + self.add(role=role, content=content, words=words)

    def start(self):
        return [Message({"event": "call_started", "call": self.call()})]

    def caller(self, words):
        return self._speech("user", words)

    def agent(self, words):
        return self._speech("agent", words)

    def late_caller(self, words):
        return [], self.caller(words)

    def tool_call(self, tool_call_id, name, arguments):
        return self.add(
            role="tool_call_invocation", tool_call_id=tool_call_id, name=name, arguments=json.dumps(arguments)
        )

    def tool_result(self, tool_call_id, name, result):
        return self.add(role="tool_call_result", tool_call_id=tool_call_id, content=json.dumps(result))

    def end(self):
        call = self.call(
            call_status="ended",
            disconnection_reason="user_hangup",
            end_timestamp=BEGAN_MS + int(self._seconds * 1000),
            transcript_with_tool_calls=list(self._items),
        )
        return [Message({"event": event, "call": call}) for event in ("call_ended", "call_analyzed")]

    def note_in(self, action):
        note = action.body["call_control"]["additional_context"]
        assert (action.method, action.path, action.body) == sdk_request(
            lambda client: client.call.update_live(self.call_id, call_control={"additional_context": note})
        )
        return note


WIRE = RetellWire
