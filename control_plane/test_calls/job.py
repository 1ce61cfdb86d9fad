"""Playing a run on a worker. Each result is stored as it comes, so another worker plays only what is left."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import replace
from uuid import UUID

from control_plane.agents.agent import Agent
from control_plane.factory.conversation import Factory
from control_plane.node import Node
from control_plane.proxy.core import Proxy
from control_plane.test_calls.plan import Outline, Plan, Slot
from control_plane.test_calls.player import Player
from control_plane.test_calls.stand_in import retire_stand_in
from control_plane.test_calls.store import KIND, Attempt, call_name
from control_plane.work.kinds import Errand, Job
from inference import language

_CALLS_AT_ONCE = 4
_MOST_ATTEMPTS = 10
_MOST_UNPLAYABLE_IN_A_ROW = 8
# Nobody is waiting on the line, and a slow database must not take a test's memory or its notes away.
_DEADLINE_MS = 4000


async def run(node: Node, run_id: UUID, _: int) -> None:
    if (attempt := await Attempt.begin(node.database, run_id)) is None:
        return
    outline = Outline.model_validate(attempt.run.outline)
    if attempt.run.attempt > _MOST_ATTEMPTS:
        error: str | None = f"the run was broken off {_MOST_ATTEMPTS} times; the server's log says why"
    else:
        error = await _Playing(node, attempt, outline).play()
    if outline.target != "agent" and await attempt.is_latest():
        await retire_stand_in(node, attempt.run.account_id, attempt.run.agent_id)
    await attempt.finish(error)


class _Playing:
    def __init__(self, node: Node, attempt: Attempt, outline: Outline) -> None:
        self._node = node
        self._attempt = attempt
        self._outline = outline
        self._plan = Plan.model_validate(attempt.run.plan)
        self._slots: Iterator[Slot] = (slot for slot in outline.slots() if str(slot) not in attempt.run.tally)
        self._unplayable_in_a_row = 0
        self._error: str | None = None

    async def play(self) -> str | None:
        """Returns why the run was given up, if it was."""
        async with AsyncExitStack() as stack:
            proxy = Proxy(self._node)
            stack.callback(proxy.close)
            factory = Factory(self._node, proxy)
            stack.push_async_callback(factory.close)
            agent = await self._agent(factory)
            # Loaded by the first turn, it would hold up every job of this process.
            await asyncio.to_thread(language.load)
            lines = [asyncio.create_task(self._take_calls(factory, agent)) for _ in range(_CALLS_AT_ONCE)]
            for line in lines:
                stack.callback(self._node.background.abandon, line)
            await asyncio.gather(*lines)
        return self._error

    async def _agent(self, factory: Factory) -> Agent:
        stored = await self._node.directory.latest(self._attempt.run.agent_id)
        agent = await factory.as_of(stored, self._outline.agent_version)
        proxy = agent.definition.proxy.model_copy(update={"deadline_ms": _DEADLINE_MS})
        changes = {"name": self._outline.agent_name, "proxy": proxy}
        return replace(agent, definition=agent.definition.model_copy(update=changes))

    async def _take_calls(self, factory: Factory, agent: Agent) -> None:
        attempt = self._attempt
        for slot in self._slots:
            if (await self._node.directory.get(agent.id)).deleted:
                self._error = "the agent was deleted"
            if self._error or not await attempt.is_wanted():
                return
            name = call_name(attempt.run, slot)
            result = await Player(self._node, factory, agent, self._outline, self._plan, slot, name).play()
            await attempt.record(slot, result)
            self._unplayable_in_a_row = self._unplayable_in_a_row + 1 if result.error else 0
            if self._unplayable_in_a_row == _MOST_UNPLAYABLE_IN_A_ROW:
                self._error = (
                    f"{_MOST_UNPLAYABLE_IN_A_ROW} calls in a row could not be played: {result.error}"
                )


KINDS: dict[str, Job | Errand] = {KIND: Errand(run, at_once=2)}
