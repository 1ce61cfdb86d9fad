"""Vapi: server messages in, a silent `add-message` out through the call's control URL."""

from typing import Any

from adapters.base import Action, Adapter, Capabilities, ControlPost, Message, PastCall, SignedRequest, Wait
from adapters.payload import field, identifier, items, mapping, text
from adapters.vapi import messages
from adapters.vapi.authentication import VapiOptions, verify
from reducer.config import Sight
from reducer.decisions import Decision
from reducer.events import Event
from reducer.state import CallState


class Vapi(Adapter[VapiOptions]):
    name = "vapi"
    capabilities = Capabilities(sight=Sight(results_trail_speech=True), vendor_hosts=("vapi.ai",))
    options_type = VapiOptions

    def call_id(self, message: Message) -> str | None:
        return identifier(message.body, "message", "call", "id")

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
        record = mapping(record, "message") or record
        is_report = text(record, "type") == "end-of-call-report"
        is_call = field(record, "orgId") is not None or bool(items(record, "artifact", "messages"))
        if not (is_report or is_call or messages.has_native_history(record)):
            return None
        call_id = identifier(record, "call", "id") or identifier(record, "id")
        return PastCall(call_id, messages.final_record(record, CallState()))
