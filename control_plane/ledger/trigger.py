from collections.abc import Sequence

from control_plane.agents.agent import Agent
from control_plane.log.change import Change
from reducer.decisions import Decision
from reducer.events import Event

KIND = "distil"


def on_news(change: Change, agent: Agent, news: Sequence[Event]) -> list[Decision]:
    return []
