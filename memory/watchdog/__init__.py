"""The watchdog: pure functions that keep facts without a model, and bring one up when it is needed."""

from collections.abc import Iterable

from memory.watchdog import after_reply, before_reply, keeping
from memory.watchdog.notes import Alert, decision
from memory.watchdog.scene import Scene
from reducer.decisions import Decision
from reducer.ledger import Entry
from reducer.records import ToolRun, Turn
from reducer.state import CallState

__all__ = ["on_tool_call", "on_turn"]


def on_turn(state: CallState, turn: Turn, before: Turn | None) -> tuple[list[Entry], Decision | None]:
    """The facts to keep from a turn, and the one note that it calls for, if any."""
    scene = Scene(state, turn, before)
    if turn.role == "agent":
        return [], _first_new(state, after_reply.on_agent_turn(scene))
    details, open_details = keeping.details_given(scene)
    entries = keeping.new_entries(scene, details, open_details) if turn.final else []
    replaced = {entry.supersedes for entry in entries}
    alerts = before_reply.on_caller_turn(scene, details if turn.final else {}, open_details)
    return entries, _first_new(state, (a for a in alerts if not a.fact or a.fact.entry.id not in replaced))


def on_tool_call(state: CallState, run: ToolRun) -> Decision | None:
    return _first_new(state, before_reply.on_tool_call(state, run))


def _first_new(state: CallState, alerts: Iterable[Alert]) -> Decision | None:
    decisions = filter(None, map(decision, alerts))
    return next((each for each in decisions if each.subject not in state.subjects), None)
