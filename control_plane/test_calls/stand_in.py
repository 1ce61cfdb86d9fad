"""An agent that lasts for one run, so that workers can find the settings of a file or a prompt."""

from dataclasses import replace
from uuid import UUID

from adapters.plain_text import one_line
from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition
from control_plane.node import Node

# What could reach the world, or start work of its own.
_LEFT_OUT = ("relay_url", "widget", "directive", "holdout")


async def create_stand_in(node: Node, account_id: UUID, definition: Definition) -> Agent:
    """Of the secrets, only the talking model's key is kept."""
    changes = {name: Definition.model_fields[name].default for name in _LEFT_OUT}
    # Commands find an agent by its name, so this must not be its original's.
    changes |= {"name": one_line(f"Test of {definition.name}", 200), "upstream": definition.upstream}
    return await node.agents.create(account_id, definition.without_secrets().model_copy(update=changes))


async def retire_stand_in(node: Node, account_id: UUID, agent_id: UUID) -> None:
    """As any deleted agent, it loses its secrets and keeps its calls."""
    retired = await node.agents.edit(
        account_id,
        agent_id,
        lambda agent: replace(agent, definition=agent.definition.without_secrets(), deleted=True),
    )
    if retired is not None:
        node.directory.remember(retired)
