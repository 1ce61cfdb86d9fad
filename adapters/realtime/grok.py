"""xAI's Grok Voice, through a tee."""

from adapters.actions import Action
from adapters.base import Adapter, Message, SignedRequest
from adapters.capabilities import Capabilities, Cell, Features
from adapters.guides.teed import GROK
from adapters.realtime import frames, sip
from adapters.realtime.dialect import Dialect
from adapters.realtime.notes import NoteOptions, teed_note
from adapters.signatures import verify_standard_webhook
from reducer.decisions import Decision
from reducer.events import Event
from reducer.state import CallState

_DIALECT = Dialect(cut_replies_complete=True, created_is_replay=True)


class Grok(Adapter[NoteOptions]):
    name = "grok"
    guide = GROK
    capabilities = Capabilities(
        title="Grok Voice",
        features=Features(
            way_in=Cell("tee", "documented"),
            speech=Cell("partial and final", "documented"),
            interruptions=Cell("inferred from an unfinished reply", "unverified"),
            tool_results=Cell("the client's frame", "documented"),
            whisper=Cell("tagged user item", "documented"),
            confirmation=Cell("the item's echo", "documented"),
            preamble=Cell("as a whisper", "documented"),
            signature=Cell("Standard Webhooks", "unverified"),
            post_call_record=Cell(None, "documented"),
        ),
    )
    options_type = NoteOptions

    def call_id(self, message: Message) -> str | None:
        return sip.call_id(message.body)

    def parse(self, message: Message, state: CallState) -> list[Event]:
        return frames.parse(message, state, _DIALECT)

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: NoteOptions
    ) -> Action | None:
        return teed_note(whisper_id, decision, state, options)

    def verify(self, request: SignedRequest, secret: str, options: NoteOptions) -> None:
        verify_standard_webhook(request, secret)
