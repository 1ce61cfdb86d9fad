"""When a claim may be called false. HTTP tools show in no frame, and the message list may lag the call."""

from msgspec.structs import replace

from reducer.events import Event, SightLearned
from reducer.state import CallState


def judging(may_judge: bool, state: CallState) -> list[Event]:
    if may_judge == state.sight.tool_results:
        return []
    return [SightLearned(sight=replace(state.sight, tool_results=may_judge))]


def a_write_has_failed(state: CallState) -> bool:
    return any(action.outcome == "failed" for action in state.actions.values())
