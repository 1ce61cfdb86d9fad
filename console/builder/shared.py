"""What the builder's pages have in common."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

from fastapi import Depends

from agent_factory.script import Script
from agent_factory.tools import ToolSettings
from agent_factory.tools.diary import zone_names
from control_plane.agents.agent import Agent
from control_plane.node import Node
from control_plane.web.dependencies import OwnAgent, Paging, PagingDep
from control_plane.web.problems import Problem

AGENT = "/console/agents/{agent_id}"
ROWS = 50


async def _built(agent: OwnAgent) -> Agent:
    if agent.definition.conversation is None:
        raise Problem(404, "only an agent that was built here has this page")
    return agent


async def _rows(paging: PagingDep) -> Paging:
    return Paging(paging.after, min(paging.limit, ROWS))


Built = Annotated[Agent, Depends(_built)]
Rows = Annotated[Paging, Depends(_rows)]


def parts_of(agent: Agent) -> tuple[Script, ToolSettings]:
    script, toolbox = agent.definition.conversation, agent.definition.toolbox
    assert script is not None and toolbox is not None
    return script, toolbox


@dataclass(frozen=True)
class TalkingModel:
    name: str | None
    is_own: bool


def talking_model(node: Node, agent: Agent | None = None) -> TalkingModel | None:
    """With no `agent`, the one that a new agent would have."""
    usual = node.settings.talker()
    if own := agent and agent.definition.upstream:
        return TalkingModel(own.model or (usual.model if usual else None), is_own=True)
    return TalkingModel(usual.model, is_own=False) if usual else None


@cache
def time_zones() -> list[str]:
    return sorted(zone_names())
