"""OpenAI Realtime: a teed socket, or a signed webhook and then the sideband."""

from typing import Any

from adapters.actions import Action, Frame
from adapters.base import Adapter, Message, SignedRequest
from adapters.capabilities import Capabilities, Cell, Features
from adapters.guides.teed import OPENAI_REALTIME
from adapters.model_socket import remembered
from adapters.realtime import frames, history, sideband, sip
from adapters.realtime.dialect import Dialect
from adapters.realtime.notes import note_item
from adapters.realtime.sideband import TEED, OpenAIApi, OpenAIOptions
from adapters.signatures import verify_standard_webhook
from reducer.decisions import Decision
from reducer.events import Event
from reducer.ledger import FORGET, SUMMARY
from reducer.state import CallState


class OpenAIRealtime(Adapter[OpenAIOptions]):
    name = "openai_realtime"
    guide = OPENAI_REALTIME
    capabilities = Capabilities(
        title="OpenAI Realtime",
        features=Features(
            way_in=Cell("tee, or the sideband that we dial", "sdk"),
            speech=Cell("partial and final", "sdk"),
            interruptions=Cell("yes", "sdk"),
            tool_results=Cell("the client's frame, or its echo", "sdk"),
            whisper=Cell("system item", "sdk"),
            confirmation=Cell("the item's echo", "sdk"),
            preamble=Cell("as a whisper", "sdk"),
            signature=Cell("Standard Webhooks", "sdk"),
            post_call_record=Cell(None, "documented"),
        ),
        vendor_hosts=("api.openai.com",),
    )
    options_type = OpenAIOptions
    api = OpenAIApi()

    def call_id(self, message: Message) -> str | None:
        return sip.call_id(message.body)

    def parse(self, message: Message, state: CallState) -> list[Event]:
        if message.channel == "dialled" and TEED in state.cursor:
            return []
        if (answer := history.answer(message.body, state)) is not None:
            return answer
        events = frames.parse(message, state, Dialect())
        route = remembered(state, TEED, True) if events and message.channel == "stream" else []
        return [*route, *sideband.sight(message, events, state), *events]

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: OpenAIOptions
    ) -> Action | None:
        if decision.kind == "nudge":
            # One frame can add the note or ask for speech. Both at once would replace the operator's prompt.
            return None
        frame = {"event_id": whisper_id, **note_item(whisper_id, "system", decision.text)}
        more: list[dict[str, Any]] = []
        if decision.reason == SUMMARY:
            # It quotes the caller, whose words must gain no authority by being recalled.
            frame["item"]["role"] = "user"
            frame["previous_item_id"] = "root"
        elif decision.reason == FORGET:
            frame, *more = history.deletions(whisper_id, state)
        is_teed = TEED in state.cursor or not options.sideband
        return Frame(frame, "stream" if is_teed else "dialled", tuple(more))

    def verify(self, request: SignedRequest, secret: str, options: OpenAIOptions) -> None:
        verify_standard_webhook(request, secret)
