"""One call's model, tools and log, as the engine asks for them."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Coroutine, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, TypedDict

from agent_factory.history import Message
from agent_factory.tools import ToolResult
from agent_factory.tools.results import failed
from control_plane.agents.agent import Agent
from control_plane.factory.talker import Talker
from control_plane.factory_tools.toolbox import Toolbox
from control_plane.log.call_log import Erased
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.observability.discretion import Plain
from control_plane.storage.database import Unavailable
from reducer.events import CursorMoved, Event, PlatformError, SpeechWithdrawn, ToolReturned
from reducer.fold import fold
from reducer.redaction.personal.masks import holds_mask
from reducer.state import CallState

logger = logging.getLogger(__name__)

CURSOR = "factory"
# For a call that is taken up from its log, which may lack some of what the caller said.
MASKED_HISTORY = (
    "The line dropped earlier in this call, and some personal details were not kept. Square brackets mark "
    "where they stood. Never say such a mark or pass it to a tool. If you need one, ask the caller again."
)

_TRIES_TO_END = 30
_SECONDS_BETWEEN_TRIES = 2


class Standing(TypedDict):
    """What the log keeps under `CURSOR`, so that any node can take the call up."""

    version: int
    stage: str | None


class CallServices:
    def __init__(
        self, node: Node, agent: Agent, call: CallRef, talker: Talker, toolbox: Toolbox, rescue: Toolbox
    ) -> None:
        self._node = node
        self._agent = agent
        self._call = call
        self._talker = talker
        self._toolbox = toolbox
        self._rescue = rescue
        self._results: list[ToolReturned] = []
        self.failure: str | None = None

    def ask(self, request: dict[str, Any]) -> AsyncGenerator[str | list[Message], None]:
        return self._talker.ask(self._call, request)

    async def run_tool(self, run_id: str, name: str, arguments: Any) -> ToolResult:
        if self._agent.call_config.redaction.storage and holds_mask(str(arguments)):
            return failed(
                "An argument holds a mark in square brackets, not the detail. Ask the caller for it."
            )
        return await self._toolbox.run(run_id, name, arguments)

    async def run_rescue_tool(self, run_id: str, name: str, arguments: Any) -> ToolResult:
        return await self._rescue.run(run_id, name, arguments)

    async def state(self) -> CallState:
        state = await state_in_time(self._node, self._agent, self._call)
        for event in self._results:
            if (run := state.runs.get(event.tool_call_id)) is None or run.returned is None:
                state = fold(state, event)
        return state

    def log_history(self, messages: Sequence[Message]) -> None:
        self._talker.proxy.overhear(self._agent, self._call, messages)

    def log_cut(self, messages: Sequence[Message]) -> None:
        """The proxy takes a turn that vanishes from mid-history for one that was trimmed, yet spoken."""
        reply = takewhile(lambda message: message["role"] != "user", reversed(messages))
        heard = sum(1 for message in reply if message["role"] == "assistant" and message["content"])

        def withdraw(change: Change) -> None:
            turns = (change.state.turns[turn_id] for turn_id in reversed(change.state.recent_turns))
            logged = list(takewhile(lambda turn: turn.role == "agent", turns))[::-1]
            for turn in logged[heard:]:
                change.add(SpeechWithdrawn(turn_id=turn.id))

        self.log_history(messages)
        self._node.background.start(self._node.supervisor.apply(self._agent, self._call, withdraw))

    def log_result(self, run_id: str, name: str, result: ToolResult) -> None:
        event = ToolReturned(tool_call_id=run_id, name=name, result=result.result, status=result.status)
        self._results.append(event)
        self.log(event)

    def log_stage(self, stage: str | None) -> None:
        self.log(CursorMoved(name=CURSOR, value=Standing(version=self._agent.version, stage=stage)))

    def log_failure(self, cause: str) -> None:
        logger.warning("call %s: %s", self._call.id, Plain(cause))
        self.failure = cause
        self.log(PlatformError(message=cause, code="talker_failed"))

    def log(self, event: Event) -> None:
        self._node.background.start(self._node.supervisor.record(self._agent, self._call, [event]))

    async def close(self, messages: Sequence[Message], reason: str) -> None:
        """The history holds all that an outage kept out of the log, so it is offered for a while."""
        proxy = self._talker.proxy
        for _ in range(_TRIES_TO_END):
            await proxy.overhear(self._agent, self._call, messages)
            if self._call not in self._node.supervisor.calls_with_gaps():
                with suppress(Unavailable):
                    await proxy.end(self._agent, self._call, reason)
                    return
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
        logger.warning("call %s: its end could not be stored", self._call.id)

    def start(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        return self._node.background.start(job)


async def state_in_time(node: Node, agent: Agent, call: CallRef) -> CallState:
    """Σ as the database has it, or else as much of it as this node knows."""
    # Changes that are already on their way take the call's lock first.
    await asyncio.sleep(0)
    with suppress(TimeoutError, Unavailable, Erased):
        async with asyncio.timeout(agent.definition.proxy.deadline_ms / 1000):
            await node.log.state(call.id)
    state = node.log.cached(call.id)
    return state if state and state.seq else CallState(config=agent.call_config)
