"""Our own canonical events, for a stack that has no adapter."""

from typing import Any, get_args

import msgspec

from adapters.actions import Action, ControlPost, Frame
from adapters.base import Adapter, Malformed, Message, SignedRequest
from adapters.capabilities import Capabilities, Cell, Features
from adapters.echo import is_our_note
from adapters.guides.own_stack import GENERIC
from adapters.payload import identifier, number, plausible_time, required_text, text
from adapters.signatures import verify_standard_webhook
from adapters.vendor_api import Options
from reducer.config import Sight
from reducer.decisions import Decision
from reducer.events import ControlOffered, Event, SourceEvent, Speech, Unrecognised
from reducer.state import CallState

_TYPES: dict[str, type[Event]] = {kind.__struct_config__.tag: kind for kind in get_args(SourceEvent)}


class Generic(Adapter[Options]):
    name = "generic"
    guide = GENERIC
    capabilities = Capabilities(
        title="Any other stack",
        features=Features(
            way_in=Cell("webhook or stream", "ours"),
            speech=Cell("partial and final", "ours"),
            interruptions=Cell("yes", "ours"),
            tool_results=Cell("yes", "ours"),
            whisper=Cell("in the reply, on the stream or to a URL", "ours"),
            confirmation=Cell(None, "ours"),
            preamble=Cell("as a whisper", "ours"),
            signature=Cell("Standard Webhooks", "documented"),
            post_call_record=Cell("chat logs and CSV", "ours"),
        ),
        sight=Sight(results_trail_speech=True),
        webhook_reply_carries_frames=True,
    )
    options_type = Options

    def call_id(self, message: Message) -> str | None:
        return identifier(message.body, "call_id")

    def parse(self, message: Message, state: CallState) -> list[Event]:
        body = message.body
        if not isinstance(body, dict):
            raise Malformed("expected a JSON object")
        listed = body.get("events", [body])
        if not isinstance(listed, list):
            raise Malformed("events must be a list")
        events: list[Event] = []
        if state.control is None and (address := text(body, "control_url")):
            events.append(ControlOffered(address=address))
        for index, fields in enumerate(listed):
            try:
                event = _event(fields)
            except Malformed as error:
                place = f"events[{index}]: " if "events" in body else ""
                raise Malformed(f"{place}{error}", place + error.unquoted) from None
            if not (isinstance(event, Speech) and event.role == "caller" and is_our_note(event.text)):
                events.append(event)
        return events

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: Options
    ) -> Action | None:
        note = {"type": decision.kind, "id": whisper_id, "text": decision.text, "reason": decision.reason}
        return Frame(note) if state.control is None else ControlPost(note)

    def verify(self, request: SignedRequest, secret: str, options: Options) -> None:
        verify_standard_webhook(request, secret)


def _event(fields: Any) -> Event:
    kind = required_text(fields, "type")
    if kind not in _TYPES:
        return Unrecognised(name=kind)
    for name in ("turn_id", "tool_call_id", "language"):
        identifier(fields, name)
    for name in ("at", "ended_at"):
        if fields.get(name) is not None and plausible_time(number(fields, name)) is None:
            raise Malformed(f"{name} must be a time in seconds since 1970")
    for name in ("position", "revision"):
        if fields.get(name) is not None and number(fields, name) is None:
            raise Malformed(f"{name} must be a number below 1e18")
    try:
        return msgspec.convert(fields, _TYPES[kind])
    except msgspec.ValidationError as error:
        names = _TYPES[kind].__struct_fields__
        named = next((name for name in names if str(error).endswith((f"`$.{name}`", f"`{name}`"))), "a field")
        raise Malformed(str(error), f"in a {kind} event, {named} is missing or has a wrong value") from None
