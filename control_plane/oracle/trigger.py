"""Asking for a run of the oracle. This is all that a call's own path does for it."""

from collections.abc import Sequence

from control_plane.agents.agent import Agent
from control_plane.log.change import Change
from reducer.cues import unanswered
from reducer.decisions import Decision
from reducer.events import Event, Speech, ToolReturned

KIND = "oracle"


def is_on(agent: Agent) -> bool:
    return "oracle" in agent.model_roles and agent.definition.oracle.enabled and not agent.deleted


def on_news(change: Change, agent: Agent, news: Sequence[Event]) -> list[Decision]:
    if is_on(agent) and any(map(_may_be_a_cue, news)) and unanswered(change.state):
        change.work.add(KIND)
    return []


def _may_be_a_cue(event: Event) -> bool:
    if isinstance(event, Speech):
        return event.role == "caller" and event.final
    return isinstance(event, ToolReturned)
