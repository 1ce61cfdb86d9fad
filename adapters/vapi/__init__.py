"""Vapi: server messages in, a silent `add-message` out through the call's control URL."""

from typing import Any

from adapters.actions import Action, ControlPost, Wait
from adapters.base import Adapter, Message, PastCall, SignedRequest
from adapters.capabilities import Capabilities, Cell, Features
from adapters.guides.vapi import VAPI
from adapters.payload import field, identifier, items, mapping, text
from adapters.vapi import messages
from adapters.vapi.api import VapiApi
from adapters.vapi.authentication import VapiOptions, verify
from reducer.config import Sight
from reducer.decisions import Decision
from reducer.events import Event
from reducer.state import CallState


class Vapi(Adapter[VapiOptions]):
    name = "vapi"
    guide = VAPI
    capabilities = Capabilities(
        title="Vapi",
        features=Features(
            way_in=Cell("webhook", "sdk"),
            speech=Cell("partial and final", "sdk"),
            interruptions=Cell("yes", "sdk"),
            tool_results=Cell("in the history", "sdk"),
            whisper=Cell("`add-message` to the control URL", "sdk"),
            confirmation=Cell("echo in the history", "unverified"),
            preamble=Cell("as a whisper", "sdk"),
            signature=Cell("token or HMAC", "documented"),
            post_call_record=Cell("end-of-call report, call export", "sdk"),
        ),
        sight=Sight(results_trail_speech=True, results_in_history=True),
        vendor_hosts=("vapi.ai",),
        chat_fields=("call", "phoneNumber", "customer", "metadata", "assistant", "timestamp", "credentials"),
        result_placeholders=("Tool Result Still Pending",),
    )
    options_type = VapiOptions
    api = VapiApi()

    def call_id(self, message: Message) -> str | None:
        return identifier(message.body, "message", "call", "id")

    def message_type(self, message: Message) -> str | None:
        return text(message.body, "message", "type")

    def call_id_in_chat(self, body: Any) -> str | None:
        return identifier(body, "call", "id")

    def parse(self, message: Message, state: CallState) -> list[Event]:
        if message.channel == "relay_reply":
            return messages.tool_reply(message.body)
        return messages.server_message(message.body, state)

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: VapiOptions
    ) -> Action | None:
        if state.control is None:
            return Wait("no message of this call has carried call.monitor.controlUrl")
        return ControlPost(
            body={
                "type": "add-message",
                "message": {"role": "system", "content": decision.text},
                # Left out, this defaults to true and the agent speaks.
                "triggerResponseEnabled": decision.kind == "nudge",
            },
            headers={"Authorization": f"Bearer {options.public_key}"} if options.public_key else {},
        )

    def verify(self, request: SignedRequest, secret: str, options: VapiOptions) -> None:
        verify(request, secret, options)

    def read_past_call(self, record: Any) -> PastCall | None:
        """A call from `GET /call`, or an end-of-call report with or without its envelope."""
        message = mapping(record, "message")
        record = message or record
        is_report = text(record, "type") == "end-of-call-report"
        if message and not is_report:
            return None
        is_call = field(record, "orgId") is not None or bool(items(record, "artifact", "messages"))
        if not (is_report or is_call or messages.has_native_history(record)):
            return None
        call_id = identifier(record, "call", "id") or identifier(record, "id")
        return PastCall(call_id, messages.final_record(record, CallState()))
