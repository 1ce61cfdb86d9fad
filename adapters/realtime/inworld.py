"""Inworld Realtime, through a tee."""

from adapters.actions import Action
from adapters.base import Adapter, Message
from adapters.capabilities import Capabilities, Cell, Features
from adapters.guides.teed import INWORLD
from adapters.realtime import frames
from adapters.realtime.dialect import Dialect
from adapters.realtime.notes import NoteOptions, teed_note
from reducer.decisions import Decision
from reducer.events import Event
from reducer.state import CallState

_DIALECT = Dialect(caller_deltas_may_repeat=True)


class Inworld(Adapter[NoteOptions]):
    name = "inworld"
    guide = INWORLD
    capabilities = Capabilities(
        title="Inworld Realtime",
        features=Features(
            way_in=Cell("tee", "documented"),
            speech=Cell("partial and final", "documented"),
            interruptions=Cell("yes", "unverified"),
            tool_results=Cell("the client's frame", "documented"),
            whisper=Cell("tagged user item", "unverified"),
            confirmation=Cell("the item's echo", "documented"),
            preamble=Cell("as a whisper", "unverified"),
            signature=Cell(None, "documented"),
            post_call_record=Cell(None, "documented"),
        ),
    )
    options_type = NoteOptions

    def call_id(self, message: Message) -> str | None:
        return None

    def parse(self, message: Message, state: CallState) -> list[Event]:
        return frames.parse(message, state, _DIALECT)

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: NoteOptions
    ) -> Action | None:
        return teed_note(whisper_id, decision, state, options)
