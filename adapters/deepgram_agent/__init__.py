"""Deepgram's Voice Agent, through a tee. A whisper is an `UpdatePrompt` that keeps the operator's prompt."""

from adapters.actions import Action, Frame, Wait
from adapters.base import Adapter, Message
from adapters.capabilities import Capabilities, Cell, Features
from adapters.deepgram_agent import frames, prompt
from adapters.deepgram_agent.prompt import DeepgramOptions
from adapters.guides.teed import DEEPGRAM_AGENT
from adapters.model_socket import as_instruction
from reducer.decisions import Decision
from reducer.events import Event
from reducer.state import CallState


class DeepgramAgent(Adapter[DeepgramOptions]):
    name = "deepgram_agent"
    guide = DEEPGRAM_AGENT
    capabilities = Capabilities(
        title="Deepgram Voice Agent",
        features=Features(
            way_in=Cell("tee", "sdk"),
            speech=Cell("final only", "sdk"),
            interruptions=Cell("inferred, while audio is being sent", "unverified"),
            tool_results=Cell("in either direction", "sdk"),
            whisper=Cell("`UpdatePrompt` with the operator's prompt", "sdk"),
            confirmation=Cell("`PromptUpdated`, in order", "sdk"),
            preamble=Cell("as a whisper", "sdk"),
            signature=Cell(None, "documented"),
            post_call_record=Cell(None, "documented"),
        ),
    )
    options_type = DeepgramOptions

    def call_id(self, message: Message) -> str | None:
        return None

    def parse(self, message: Message, state: CallState) -> list[Event]:
        return [] if message.channel == "relay_reply" else frames.parse(message.body, state)

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: DeepgramOptions
    ) -> Action | None:
        if not (frames.APPLIED in state.cursor or state.turns or state.runs):
            return Wait("the agent's Settings had not been applied")
        if decision.kind == "nudge":
            return Frame({"type": "InjectUserMessage", "content": as_instruction(decision.text)})
        update = prompt.with_note(whisper_id, decision, state, options)
        return None if update is None else Frame({"type": "UpdatePrompt", "prompt": update})
