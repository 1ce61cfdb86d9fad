"""Gemini Live, through a tee. Any content that is sent cuts a reply short, so a whisper waits for quiet."""

import re
from typing import Literal

from adapters.actions import Action, Frame, Wait
from adapters.base import Adapter, Message
from adapters.capabilities import Capabilities, Cell, Features
from adapters.gemini_live import frames
from adapters.gemini_live.conversation import PHASE
from adapters.guides.teed import GEMINI_LIVE
from adapters.model_socket import as_instruction
from adapters.vendor_api import Options
from reducer.decisions import Decision
from reducer.events import Event
from reducer.state import CallState

# A later model has been reported to close the socket on content in mid-call.
_TAKES_CONTENT = re.compile(r"(?:^|/)gemini-(?:live-)?2\.[05]-[^/]*$")


class GeminiOptions(Options, frozen=True, kw_only=True):
    whispers: Literal["auto", "on", "off"] = "auto"


class GeminiLive(Adapter[GeminiOptions]):
    name = "gemini_live"
    guide = GEMINI_LIVE
    capabilities = Capabilities(
        title="Gemini Live",
        features=Features(
            way_in=Cell("tee", "sdk"),
            speech=Cell("fragments, joined", "sdk"),
            interruptions=Cell("yes", "sdk"),
            tool_results=Cell("the client's frame", "sdk"),
            whisper=Cell("`clientContent` between turns; by default on 2.0 and 2.5 only", "unverified"),
            confirmation=Cell(None, "documented"),
            preamble=Cell("as a whisper", "unverified"),
            signature=Cell(None, "documented"),
            post_call_record=Cell(None, "documented"),
        ),
    )
    options_type = GeminiOptions

    def call_id(self, message: Message) -> str | None:
        return None

    def parse(self, message: Message, state: CallState) -> list[Event]:
        return [] if message.channel == "relay_reply" else frames.parse(message.body, state)

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: GeminiOptions
    ) -> Action | None:
        is_safe = _TAKES_CONTENT.search(state.cursor.get(frames.MODEL, "")) is not None
        if options.whispers == "off" or (options.whispers == "auto" and not is_safe):
            return None
        if frames.UNTRANSCRIBED in state.cursor and decision.kind != "preamble":
            return None
        is_nudge = decision.kind == "nudge"
        phase = state.cursor.get(PHASE)
        if phase is not None and not (is_nudge and phase in ("listening", "answering")):
            return Wait("the model was never idle", is_routine=True)
        if any(run.returned is None for run in state.recent_runs()):
            return Wait("a tool call was pending", is_routine=True)
        turn = {"role": "user", "parts": [{"text": as_instruction(decision.text)}]}
        return Frame({"clientContent": {"turns": [turn], "turnComplete": is_nudge}}, was_held=True)
