"""What stands at the top of each of a call's tabs."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends

from control_plane.agents.agent import Agent
from control_plane.calls.routes import OwnCall
from control_plane.calls.store import CallRow
from control_plane.web.dependencies import NodeDep
from reducer.state import CallState


@dataclass(frozen=True)
class Heading:
    """`call/base.html` takes it as `heading`. A deleted agent's calls are kept, so `agent` may be deleted."""

    call: CallRow
    agent: Agent
    state: CallState

    @property
    def path(self) -> str:
        return f"/console/calls/{self.call.id}"

    @property
    def api(self) -> str:
        return f"/v1/calls/{self.call.id}"

    @property
    def seconds(self) -> float | None:
        """The length of an ended call, by the platform's clock."""
        start, end = self.state.started_at, self.state.ended_at
        return end - start if start is not None and end is not None and end >= start else None


async def heading_of(node: NodeDep, call: OwnCall) -> Heading:
    state = await node.log.state(call.id, at_least=call.last_seq)
    return Heading(call, await node.directory.latest(call.agent_id), state)


HeadingDep = Annotated[Heading, Depends(heading_of)]
