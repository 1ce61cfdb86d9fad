"""One owner, among all API nodes, for each call that needs a connection of ours."""

import asyncio
import logging
from contextlib import suppress
from uuid import UUID

from control_plane.agents.agent import Agent
from control_plane.background import Background
from control_plane.log.call_log import Erased
from control_plane.node import Node
from control_plane.storage.database import Unavailable
from control_plane.supervision.steps import FOLLOW, needs_following
from control_plane.vendors.client import VendorClient, VendorError
from control_plane.vendors.connection import Connection
from control_plane.work.leases import Lease, Leases
from reducer.events import CallStarted

logger = logging.getLogger(__name__)

_LEASE_SECONDS = 6.0
_RENEW_SECONDS = 1.5
_SWEEP_SECONDS = 0.5
_DISCOVER_SECONDS = 2.0


class Follower:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._leases = Leases(node.database)
        self._background = Background(expected=(Unavailable, Erased))
        self._discovering: set[UUID] = set()

    def start(self) -> None:
        self._node.broker.keep_here(FOLLOW, self._wake)
        self._background.repeat(self._sweep, _SWEEP_SECONDS)
        self._background.repeat(self._discover_all, _SWEEP_SECONDS)

    async def stop(self) -> None:
        """Let go of every call, for another node to take."""
        await self._background.cancel()

    def _wake(self, call_id: UUID) -> None:
        self._background.start(self._own(call_id))

    async def _sweep(self) -> None:
        for call_id in await self._leases.free(FOLLOW):
            self._wake(call_id)

    async def _own(self, call_id: UUID) -> None:
        lease = await self._leases.take(call_id, FOLLOW, _LEASE_SECONDS)
        if lease is None:
            return
        connection = Connection(self._node, lease.call, is_resumed=lease.attempt > 1)
        running = asyncio.create_task(connection.run())
        try:
            if await self._hold(lease, running):
                running.cancel()
                if (await self._node.log.state(call_id)).ended:
                    await connection.poll()  # For the call's last second.
                await self._leases.finish(lease)
        except asyncio.CancelledError:
            running.cancel()
            with suppress(Unavailable):
                await self._leases.renew(lease, 0)
            raise
        finally:
            self._background.abandon(running)

    async def _hold(self, lease: Lease, connection: asyncio.Task[None]) -> bool:
        """True once the call needs no more following, False if the lease has passed to another node."""
        while not (await asyncio.wait((connection,), timeout=_RENEW_SECONDS))[0]:
            if not await self._leases.renew(lease, _LEASE_SECONDS):
                return False
            agent = await self._node.directory.get(lease.call.agent_id)
            if not needs_following(agent, lease.call, await self._node.log.state(lease.call.id)):
                return True
        connection.result()
        return True

    async def _discover_all(self) -> None:
        for agent in self._node.directory.all():
            client = VendorClient.of(agent, self._node.outbound)
            if (
                client
                and agent.id not in self._discovering
                and client.api.live_calls(agent.options) is not None
            ):
                self._discovering.add(agent.id)
                self._background.start(self._discover(agent, client))

    async def _discover(self, agent: Agent, client: VendorClient) -> None:
        """Start on the agent's calls in progress, if no node has looked for them just now."""
        agents, exchange = self._node.agents, client.api.live_calls(agent.options)
        try:
            if exchange is not None and await agents.claim_poll(agent.id, _DISCOVER_SECONDS):
                for provider_call_id in await client.run(exchange, tries=1):
                    await self._node.supervisor.record(agent, agent.call(provider_call_id), [CallStarted()])
        except VendorError as error:
            logger.warning("agent %s: live calls could not be listed: %s", agent.id, error)
            await agents.put_off_poll(agent.id, error.retry_after or 5 * _DISCOVER_SECONDS)
        finally:
            self._discovering.discard(agent.id)
