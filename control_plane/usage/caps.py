from control_plane.agents.agent import Agent
from control_plane.storage.database import Database
from reducer.state import CallState


async def cap_reached(database: Database, agent: Agent, state: CallState) -> str | None:
    """Why no supervisor model may be called for this call now, or None if one may."""
    return None
