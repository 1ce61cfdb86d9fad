"""Keeping a refused message from turning into a false alarm."""

import re
import time
from collections.abc import Callable
from itertools import takewhile
from uuid import UUID

import msgspec

from adapters.base import Message
from control_plane.agents.agent import Agent
from control_plane.log.call_log import CallLog
from control_plane.log.ref import CallRef
from control_plane.storage.database import Database, Unavailable

_ABOUT_A_TOOL = re.compile(rb"(?i)tool|function")
# A timer that is this late draws no whisper.
_TOO_LATE_SECONDS = 6.0


def may_hold_a_result(message: Message) -> bool:
    return _ABOUT_A_TOOL.search(msgspec.json.encode(message.body)) is not None


class Losses:
    def __init__(self, database: Database, log: CallLog, note_gap: Callable[[CallRef], None]) -> None:
        self._database = database
        self._log = log
        self._note_gap = note_gap
        self._calls: set[UUID] = set()
        self._agents: set[UUID] = set()
        self._hushed_until: dict[UUID, float] = {}

    def hush(self, agent: Agent, call: CallRef) -> None:
        """Hold back any timer that the message would have stopped."""
        config = agent.call_config
        longest = max(config.dead_air_seconds, config.tool_wait_seconds)
        self._hushed_until.pop(call.id, None)
        self._hushed_until[call.id] = time.monotonic() + longest + _TOO_LATE_SECONDS

    def is_hushed(self, call: CallRef) -> bool:
        return self._hushed_until.get(call.id, 0) > time.monotonic()

    def note_if_live(self, call: CallRef) -> None:
        """Unless its log has a gap already. Refusals must not each cost a commit, or begin a call."""
        self._calls.add(call.id)

    def note_in_every_call(self, agent: Agent) -> None:
        self._agents.add(agent.id)

    async def record(self) -> None:
        now = time.monotonic()
        for call_id in list(takewhile(lambda each: self._hushed_until[each] < now, self._hushed_until)):
            del self._hushed_until[call_id]
        if not self._calls and not self._agents:
            return
        calls, agents, self._calls, self._agents = self._calls, self._agents, set(), set()
        try:
            rows = await self._database.run(
                "SELECT id, account_id, agent_id, provider_call_id, last_seq FROM calls WHERE status = 'live'"
                " AND (id = ANY(%(calls)s::uuid[]) OR agent_id = ANY(%(agents)s::uuid[]))",
                {"calls": list(calls), "agents": list(agents)},
            )
        except Unavailable:
            self._calls |= calls
            self._agents |= agents
            raise
        for *fields, last_seq in rows:
            call = CallRef(*fields)
            state = self._log.cached(call.id)
            if state is None or not state.has_gap or state.seq < last_seq:
                self._note_gap(call)
