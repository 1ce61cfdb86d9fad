"""ElevenLabs Agents: socket frames and the post-call record in, a silent contextual update out."""

import hmac
import re
from typing import Any

from adapters.actions import Action, Frame
from adapters.base import Adapter, Malformed, Message, PastCall, SignedRequest, Unauthentic
from adapters.capabilities import Capabilities, Cell, Features
from adapters.elevenlabs import frames, post_call
from adapters.elevenlabs.api import ElevenLabsApi
from adapters.guides.elevenlabs import ELEVENLABS
from adapters.monitoring import MonitorOptions
from adapters.payload import identifier, items, text
from adapters.signatures import epoch_seconds, header, require_fresh, same
from reducer.config import Sight
from reducer.decisions import Decision
from reducer.events import Event
from reducer.state import CallState

_TOLERANCE_SECONDS = 30 * 60  # As in the vendor's SDK.
_SENT_WITHOUT_A_TYPE = ("user_audio_chunk", "command_type")
_ID_IN_PROMPT = re.compile(r"\[call-id: ?([\w-]{1,256})\]")


class ElevenLabs(Adapter[MonitorOptions]):
    name = "elevenlabs"
    guide = ELEVENLABS
    capabilities = Capabilities(
        title="ElevenLabs Agents",
        features=Features(
            way_in=Cell("stream, or the monitor socket (enterprise plans)", "documented"),
            speech=Cell("caller partial and final, agent whole", "documented"),
            interruptions=Cell("yes, with the text cut to what was heard", "documented"),
            tool_results=Cell("when the tool events are switched on", "sdk"),
            whisper=Cell("`contextual_update`", "sdk"),
            confirmation=Cell("echo in the post-call record", "unverified"),
            preamble=Cell("as a whisper", "sdk"),
            signature=Cell("HMAC", "sdk"),
            post_call_record=Cell("post-call webhook, conversation export", "sdk"),
        ),
        # Tool events are opt-in, so their absence proves nothing until one has been seen.
        sight=Sight(tool_results=False),
        chat_fields=("elevenlabs_extra_body", "user_id"),
    )
    options_type = MonitorOptions
    api = ElevenLabsApi()

    def call_id(self, message: Message) -> str | None:
        return identifier(message.body, "data", "conversation_id") or identifier(
            message.body, "conversation_initiation_metadata_event", "conversation_id"
        )

    def call_id_in_chat(self, body: Any) -> str | None:
        """The platform sends none, so the operator adds it to the extra body or to the prompt."""
        for name in ("call_id", "conversation_id"):
            if found := identifier(body, "elevenlabs_extra_body", name):
                return found
        first = next(iter(items(body, "messages")), None)
        marked = _ID_IN_PROMPT.search(text(first, "content") or "")
        return marked[1] if marked and text(first, "role") == "system" else None

    def parse(self, message: Message, state: CallState) -> list[Event]:
        body, kind = message.body, text(message.body, "type")
        if message.channel == "relay_reply":
            return []
        if kind in post_call.WEBHOOKS:
            return post_call.webhook(kind, body, state)
        if kind is not None:
            return frames.frame(kind, message, state)
        if isinstance(body, dict) and any(name in body for name in _SENT_WITHOUT_A_TYPE):
            return []
        raise Malformed('expected a JSON object of the form {"type": ...}')

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: MonitorOptions
    ) -> Action | None:
        if decision.kind == "nudge":
            return None  # Only a message in the caller's name would prompt speech.
        if state.cursor.get(frames.SOCKET, "dialled" if options.monitor else "stream") == "dialled":
            parameters = {"contextual_update": decision.text}
            return Frame({"command_type": "contextual_update", "parameters": parameters}, "dialled")
        # With no `context_id`, a note supersedes no other.
        return Frame({"type": "contextual_update", "text": decision.text})

    def verify(self, request: SignedRequest, secret: str, options: MonitorOptions) -> None:
        parts = [part.strip().partition("=") for part in header(request, "elevenlabs-signature").split(",")]
        stamp = next((value for name, _, value in parts if name == "t"), "")
        signed_at = epoch_seconds(stamp)
        expected = hmac.digest(secret.encode(), f"{stamp}.".encode() + request.body, "sha256").hex()
        if not any(name == "v0" and same(value, expected) for name, _, value in parts):
            raise Unauthentic("the elevenlabs-signature header does not match the body")
        require_fresh(signed_at, request.now, _TOLERANCE_SECONDS)

    def read_past_call(self, record: Any) -> PastCall | None:
        """A conversation from the API, or the post-call webhook that carries one."""
        if (conversation := post_call.conversation_in(record)) is None:
            return None
        if text(conversation, "status") in ("initiated", "in-progress"):
            raise Malformed("this ElevenLabs conversation had not ended when it was saved")
        events = post_call.final_record(conversation, CallState())
        return PastCall(identifier(conversation, "conversation_id"), events)
