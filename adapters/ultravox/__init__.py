"""Ultravox: data messages, webhooks and its message list in; a deferred text message out."""

import re
from typing import Any

from adapters.actions import Action, ApiRequest, Frame, Wait
from adapters.base import Adapter, Malformed, Message, PastCall, SignedRequest
from adapters.capabilities import Capabilities, Cell, Features
from adapters.guides.ultravox import ULTRAVOX
from adapters.model_socket import as_instruction
from adapters.payload import field, identifier, text
from adapters.ultravox import authentication, frames, record
from adapters.ultravox.api import UltravoxApi, UltravoxOptions
from adapters.ultravox.cursors import CALL_ID, SOCKET, remembered
from adapters.vendor_api import api_path
from reducer.config import Sight
from reducer.decisions import Decision
from reducer.events import Event
from reducer.state import CallState

_TAG = re.compile(r"<(?=/?instruction)", re.IGNORECASE)


class Ultravox(Adapter[UltravoxOptions]):
    name = "ultravox"
    guide = ULTRAVOX
    capabilities = Capabilities(
        title="Ultravox",
        features=Features(
            way_in=Cell("data connection, stream, or webhook with polling", "documented"),
            speech=Cell("partial and final", "documented"),
            interruptions=Cell("on WebSocket calls", "documented"),
            tool_results=Cell("client tools on the stream; all tools by polling", "unverified"),
            whisper=Cell("`user_text_message` with urgency `later`", "documented"),
            confirmation=Cell("echo in the transcript", "unverified"),
            preamble=Cell("as a whisper", "documented"),
            signature=Cell("HMAC, on webhooks and the data connection", "documented"),
            post_call_record=Cell("the call's messages", "documented"),
        ),
        sight=Sight(partial=True, results_trail_speech=True),
    )
    options_type = UltravoxOptions
    api = UltravoxApi()

    def call_id(self, message: Message) -> str | None:
        return identifier(message.body, "call", "callId") or identifier(message.body, "callId")

    def parse(self, message: Message, state: CallState) -> list[Event]:
        body = message.body
        events = [] if CALL_ID in state.cursor else remembered(CALL_ID, self.call_id(message), state)
        if text(body, "type") is not None:
            if message.channel in ("stream", "accepted") and SOCKET not in state.cursor:
                events += remembered(SOCKET, message.channel, state)
            return events + frames.events(body, state)
        if text(body, "event") is not None:
            return events + record.webhook_events(body)
        if isinstance(field(body, "messages"), list):
            return events + record.listing_events(body, state)
        raise Malformed('expected a data message with a "type", or a webhook body with an "event"')

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: UltravoxOptions
    ) -> Action | None:
        message = {
            "type": "user_text_message",
            "text": as_instruction(_TAG.sub("(", decision.text)),
            # Left out, this defaults to `soon` and the agent speaks.
            "urgency": "soon" if decision.kind == "nudge" else "later",
        }
        if SOCKET in state.cursor and options.whisper_by == "socket":
            return Frame(message, state.cursor[SOCKET])
        if CALL_ID not in state.cursor:
            return Wait("no message of this call has carried its callId")
        return ApiRequest("POST", api_path("/api/calls/{}/send_data_message", state.cursor[CALL_ID]), message)

    def verify(self, request: SignedRequest, secret: str, options: UltravoxOptions) -> None:
        authentication.verify_webhook(request, secret)

    def accept_socket(self, handshake: SignedRequest, secret: str | None) -> str | None:
        return authentication.connecting_call(handshake, secret)

    def read_past_call(self, body: Any) -> PastCall | None:
        return record.past_call(body)
