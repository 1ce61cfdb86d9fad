"""Retell: webhooks or the monitor socket in, a silent `update-live-call` out."""

import hmac
import re
from typing import Any

from adapters.actions import Action, ApiRequest
from adapters.base import Adapter, Malformed, Message, PastCall, SignedRequest, Unauthentic
from adapters.capabilities import Capabilities, Cell, Features
from adapters.guides.retell import RETELL
from adapters.monitoring import MonitorOptions
from adapters.payload import identifier, mapping, text
from adapters.retell import monitor, webhooks
from adapters.retell.api import RetellApi
from adapters.retell.custom_llm import RetellLlmSocket
from adapters.retell.transcript import SIGHT
from adapters.signatures import header, require_fresh, same
from adapters.vendor_api import api_path
from reducer.decisions import Decision
from reducer.events import Event, SightLearned, Unrecognised
from reducer.state import CallState

_SIGNATURE = re.compile(r"v=([0-9]{1,16}),d=(\S+)")
_ONLY_IN_A_CALL = ("transcript_with_tool_calls", "scrubbed_transcript_with_tool_calls", "transcript_object")


class Retell(Adapter[MonitorOptions]):
    name = "retell"
    guide = RETELL
    capabilities = Capabilities(
        title="Retell",
        features=Features(
            way_in=Cell("webhook, or the monitor socket", "documented"),
            speech=Cell("growing utterances", "sdk"),
            interruptions=Cell(None, "sdk"),
            tool_results=Cell("in the transcript", "sdk"),
            whisper=Cell("`update-live-call`", "sdk"),
            confirmation=Cell("`injected` item in the transcript", "sdk"),
            preamble=Cell("as a whisper", "sdk"),
            signature=Cell("HMAC under the API key", "sdk"),
            post_call_record=Cell("`call_ended`, `get-call`", "sdk"),
        ),
        sight=SIGHT,
    )
    options_type = MonitorOptions
    api = RetellApi()
    llm_socket = RetellLlmSocket()

    def call_id(self, message: Message) -> str | None:
        return identifier(message.body, "call", "call_id")

    def message_type(self, message: Message) -> str | None:
        return text(message.body, "event")

    def parse(self, message: Message, state: CallState) -> list[Event]:
        body = message.body
        if message.channel == "relay_reply":
            return []
        if kind := text(body, "event"):
            return webhooks.webhook(kind, body, state)
        if kind := text(body, "type"):
            return monitor.frame(kind, body, state)
        if kind := text(body, "interaction_type") or text(body, "response_type"):
            return [Unrecognised(name=kind)]
        raise Malformed('expected a webhook {"event": ..., "call": ...} or a monitor frame {"type": ...}')

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: MonitorOptions
    ) -> Action | None:
        control: dict[str, Any] = {"additional_context": decision.text}
        if decision.kind == "nudge":
            control["trigger_response"] = True
        path = api_path("/v2/update-live-call/{}", state.provider_call_id or "")
        return ApiRequest("PATCH", path, {"call_control": control})

    def verify(self, request: SignedRequest, secret: str, options: MonitorOptions) -> None:
        found = _SIGNATURE.fullmatch(header(request, "x-retell-signature"))
        if found is None:
            raise Unauthentic("the x-retell-signature header is not of the form v=<time>,d=<digest>")
        stamp, offered = found.groups()
        if not same(offered, hmac.digest(secret.encode(), request.body + stamp.encode(), "sha256").hex()):
            raise Unauthentic("the signature does not match the body: webhook_secret is Retell's API key")
        require_fresh(int(stamp) / 1000, request.now)

    def read_past_call(self, record: Any) -> PastCall | None:
        """A call from `get-call`, or the body of a closing webhook."""
        kind = text(record, "event")
        if kind is not None and kind not in webhooks.CLOSING:
            return None
        call = mapping(record, "call") if kind else mapping(record)
        is_typed = text(call, "call_type") in ("phone_call", "web_call") and "call_status" in call
        if not (is_typed or any(name in call for name in _ONLY_IN_A_CALL) or (kind and "call_id" in call)):
            return None
        is_over = kind or call.get("end_timestamp") or call.get("disconnection_reason")
        if not is_over and text(call, "call_status") in ("registered", "ongoing"):
            raise Malformed("this Retell call had not ended when it was saved")
        events = webhooks.final_record({"call": call}, CallState())
        sight = next((event.sight for event in events if isinstance(event, SightLearned)), SIGHT)
        return PastCall(identifier(call, "call_id"), events, sight)
