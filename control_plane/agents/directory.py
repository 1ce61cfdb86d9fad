"""Every agent, in memory, so that a route on a call's path needs no database to let a request in."""

import asyncio
import logging
import time
from uuid import UUID

from adapters.guide import TokenUse
from control_plane.agents.agent import Agent
from control_plane.agents.store import AgentStore
from control_plane.agents.tokens import accepts
from control_plane.storage.database import QUERY_SECONDS, Unavailable

logger = logging.getLogger(__name__)

REFRESH_SECONDS = 2.0


class Directory:
    def __init__(self, store: AgentStore, max_age_seconds: float) -> None:
        self._store = store
        self._max_age = max_age_seconds
        self._agents: dict[UUID, Agent] = {}
        self._refreshed_at = float("-inf")
        # Anyone can send a wrong token, and must not take all the database's connections that way.
        self._look_ups = asyncio.Semaphore(2)

    def all(self) -> list[Agent]:
        return [agent for agent in self._agents.values() if not agent.deleted]

    def known(self, agent_id: UUID) -> Agent | None:
        agent = self._agents.get(agent_id)
        return agent if agent and not agent.deleted else None

    def remember(self, agent: Agent) -> None:
        known = self._agents.get(agent.id)
        if known is None or known.revision < agent.revision:
            self._agents[agent.id] = agent

    async def refresh(self) -> None:
        began = time.monotonic()
        for agent_id, revision in (await self._store.revisions()).items():
            if agent_id not in self._agents or self._agents[agent_id].revision < revision:
                try:
                    await self.reload(agent_id)
                except ValueError:
                    # A newer release may have written it. The other agents must still be served.
                    self._agents.pop(agent_id, None)
                    logger.exception("agent %s cannot be read", agent_id)
        self._refreshed_at = began

    async def listen(self) -> None:
        """Hear of a promotion or a rollback at once, and not only at the next refresh."""
        async for agent_id in self._store.changes():
            await self.reload(UUID(agent_id))

    async def get(self, agent_id: UUID) -> Agent:
        """The agent of a call that is already in the log."""
        if agent_id not in self._agents:
            await self.reload(agent_id)
        return self._agents[agent_id]

    async def latest(self, agent_id: UUID) -> Agent:
        """As it is stored now, which may be newer than this node's copy."""
        await self.reload(agent_id)
        return self._agents[agent_id]

    async def admit(self, agent_id: UUID, use: TokenUse, token: str) -> Agent | None:
        """The agent whose URL this is. Raises `Unavailable` rather than guess."""
        if time.monotonic() - self._refreshed_at > self._max_age:
            raise Unavailable
        if (agent := self.holder(agent_id, use, token)) is not None:
            return agent
        # Another node may just have made the agent, or the token.
        try:
            async with asyncio.timeout(QUERY_SECONDS), self._look_ups:
                await self.reload(agent_id)
        except TimeoutError:
            raise Unavailable from None
        return self.holder(agent_id, use, token)

    def holder(self, agent_id: UUID, use: TokenUse, token: str) -> Agent | None:
        agent = self.known(agent_id)
        return agent if agent and accepts(agent, use, token) else None

    async def reload(self, agent_id: UUID) -> None:
        for agent in await self._store.load([agent_id]):
            self.remember(agent)
