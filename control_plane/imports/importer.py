"""Past calls go through the same redaction, fold and score as live ones, and past no reflex."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace
from pydantic import BaseModel

from adapters.files import FileCall, Problem
from adapters.payload import MAX_ID_LENGTH
from control_plane.agents.agent import Agent
from control_plane.log.call_log import Erased
from control_plane.log.change import Change
from control_plane.log.projection import IMPORTED
from control_plane.node import Node
from control_plane.supervision import steps
from reducer.assignment import Assignment
from reducer.events import Configured, CursorMoved
from reducer.redaction import redact_text
from reducer.state import CallState

_MOST_PROBLEMS_LISTED = 1000

Result = Literal["imported", "existing", "conflict"]


class ProblemView(BaseModel):
    file: str
    line: int | None
    cause: str


class ImportTally(BaseModel):
    """`existing` counts calls that the log already had, or has erased."""

    imported: int = 0
    existing: int = 0
    unreadable: int = 0
    problems: list[ProblemView] = []


class Importer:
    def __init__(self, node: Node, agent: Agent, *, has_tool_data: bool = True) -> None:
        self.tally = ImportTally()
        self._node = node
        self._agent = agent
        self._has_tool_data = has_tool_data

    async def load_all(self, items: Iterator[FileCall | Problem]) -> None:
        """Reading runs on a thread, so that a long stretch of a bad file holds up no live call."""
        while True:
            async with self._node.capacity.share_of(self._agent.account_id).paced():
                if (item := await asyncio.to_thread(next, items, None)) is None:
                    return
                await self.load(item)

    async def is_wanted(self, provider_call_id: str) -> bool:
        """Asked before fetching a call, so that a repeated import costs the vendor little."""
        call_id = self._agent.call(provider_call_id).id
        with suppress(Erased):
            state = await self._node.log.state(call_id)
            if not state.seq or _lacks_its_record(state):
                return True
        self.tally.existing += 1
        return False

    async def load(self, item: FileCall | Problem) -> None:
        if isinstance(item, Problem):
            self._note(item)
        elif len(item.id) > MAX_ID_LENGTH:
            self._note(
                Problem(item.file, item.line, f"the call's id is longer than {MAX_ID_LENGTH} characters")
            )
        elif (result := await self._store(item)) == "imported":
            self.tally.imported += 1
        elif result == "existing":
            self.tally.existing += 1
        else:
            cause = f"another call with the id {item.id!r} was imported for this agent before"
            self._note(Problem(item.file, item.line, cause))

    async def _store(self, past: FileCall) -> Result:
        vault, call = self._node.vault, self._agent.call(past.id)
        sight = past.sight if self._has_tool_data else replace(past.sight, tool_results=False)
        digest = vault.digest(past.digest.encode())

        def build(change: Change) -> None:
            if not change.state.seq:
                config = replace(self._agent.call_config, mode="observe", sight=sight)
                observed = Assignment(arm="observed")
                change.add(Configured(config=config, provider_call_id=past.id, assignment=observed))
                change.add(CursorMoved(name=IMPORTED, value=digest))
            elif not _lacks_its_record(change.state):
                return
            if steps.take_in(change, past.events, vault):
                steps.report(change)

        with suppress(Erased):
            change = await self._node.log.append(call, build, is_heavy=True)
            if change.state.ended:
                self._node.log.forget(call.id)
            if not change.is_empty:
                return "imported"
            if change.state.cursor.get(IMPORTED, digest) != digest:
                return "conflict"
        return "existing"

    def _note(self, problem: Problem) -> None:
        self.tally.unreadable += 1
        if len(self.tally.problems) < _MOST_PROBLEMS_LISTED:
            self.tally.problems.append(
                ProblemView(file=problem.file, line=problem.line, cause=redact_text(problem.cause))
            )


def _lacks_its_record(state: CallState) -> bool:
    """An ended call of which we heard nothing, as when its webhooks came during an outage."""
    return state.ended and not state.turns and not state.runs and IMPORTED not in state.cursor
