"""Our own agents. The engine logs their calls itself; the webhook takes what a tool learns later."""

from adapters.actions import Action, Pull
from adapters.capabilities import Capabilities, Cell, Features
from adapters.generic import Generic
from adapters.guides.own_stack import FACTORY
from adapters.vendor_api import Options
from reducer.decisions import Decision
from reducer.state import CallState


class Factory(Generic):
    name = "factory"
    guide = FACTORY
    capabilities = Capabilities(
        title="Agent factory",
        features=Features(
            way_in=Cell("built in", "ours"),
            speech=Cell("final", "ours"),
            interruptions=Cell("yes", "ours"),
            tool_results=Cell("yes", "ours"),
            whisper=Cell("in the model's next request", "ours"),
            confirmation=Cell(None, "ours"),
            preamble=Cell("in every request", "ours"),
            signature=Cell("Standard Webhooks", "documented"),
            post_call_record=Cell(None, "ours"),
        ),
        runs_conversation=True,
    )

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: Options
    ) -> Action | None:
        return None if decision.kind == "nudge" else Pull()
