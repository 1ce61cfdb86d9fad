"""Beginning the optimizer steps that are due. Every worker does this, and several can at once."""

import logging
from datetime import timedelta

from control_plane.directives.optimizing import schedule_step
from control_plane.node import Node
from control_plane.storage.database import Unavailable

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 5.0


async def tend(node: Node) -> None:
    for agent in node.directory.all():
        hours = agent.definition.directive.optimize_every_hours
        is_free = not agent.standing.is_pinned and agent.standing.canary is None
        if hours is not None and is_free and "critic" in agent.model_roles:
            try:
                await schedule_step(node, agent, timedelta(hours=hours))
            except Unavailable:
                raise
            except Exception:
                logger.exception("agent %s: its optimizer step could not be scheduled", agent.id)
