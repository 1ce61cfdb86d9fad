"""The frames of Retell's custom-LLM socket."""

from typing import Any

from adapters.base import Malformed
from adapters.llm_socket import Heard, LlmSocket
from adapters.payload import field, required_text
from adapters.retell.transcript import utterance
from adapters.retell.webhooks import webhook
from reducer.decisions import note
from reducer.events import CallStarted
from reducer.state import CallState

_ROLES = {"caller": "user", "agent": "assistant"}
_REMINDER = {
    "role": "user",
    "content": note("The caller has said nothing for a while. Check on them briefly."),
}


class RetellLlmSocket(LlmSocket):
    def opening(self, greeting: str) -> list[Any]:
        config = {"response_type": "config", "config": {"auto_reconnect": True, "call_details": True}}
        return [config, self.say(0, greeting, is_last=True)]

    def read(self, frame: Any) -> Heard:
        match kind := required_text(frame, "interaction_type"):
            case "ping_pong":
                return Heard(answers=({"response_type": "ping_pong", "timestamp": frame.get("timestamp")},))
            case "call_details":
                events = webhook("call_started", frame, CallState())
                return Heard(events=tuple(event for event in events if isinstance(event, CallStarted)))
            case "update_only":
                return Heard(messages=_messages(frame))
            case "response_required" | "reminder_required":
                if type(reply_id := frame.get("response_id")) is not int:
                    raise Malformed("response_id must be a whole number")
                reminder = [_REMINDER] if kind == "reminder_required" else []
                return Heard(messages=_messages(frame) + reminder, reply_id=reply_id)
        return Heard()

    def say(self, reply_id: int, words: str, *, is_last: bool = False, ends_call: bool = False) -> Any:
        return {
            "response_type": "response",
            "response_id": reply_id,
            "content": words,
            "content_complete": is_last,
            "end_call": ends_call,
        }


def _messages(frame: Any) -> list[dict[str, Any]]:
    if not isinstance(transcript := field(frame, "transcript"), list):
        raise Malformed("transcript must be a list")
    return [
        {"role": _ROLES[role], "content": words} for role, words in filter(None, map(utterance, transcript))
    ]
