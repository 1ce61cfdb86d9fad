"""An agent's publishable token. It starts conversations from the agent's origins, and does nothing else."""

import re
import secrets
from uuid import UUID

from control_plane.agents.agent import Agent
from control_plane.storage.database import Database

_SHAPE = re.compile(r"scw_[\w-]{32}", re.ASCII)


async def token_of(database: Database, agent: Agent, *, rotate: bool = False) -> str:
    """It is made when first asked for."""
    [(token,)] = await database.run(
        """
        INSERT INTO widget_tokens AS held (agent_id, account_id, token)
        VALUES (%(agent)s, %(account)s, %(new)s)
        ON CONFLICT (agent_id) DO UPDATE SET token = CASE WHEN %(rotate)s THEN %(new)s ELSE held.token END
        RETURNING token
        """,
        {
            "agent": agent.id,
            "account": agent.account_id,
            "new": f"scw_{secrets.token_urlsafe(24)}",
            "rotate": rotate,
        },
    )
    return str(token)


async def holder_of(database: Database, token: str) -> UUID | None:
    """The agent's id."""
    if not _SHAPE.fullmatch(token):
        return None
    rows = await database.run("SELECT agent_id FROM widget_tokens WHERE token = %(token)s", {"token": token})
    return rows[0][0] if rows else None
