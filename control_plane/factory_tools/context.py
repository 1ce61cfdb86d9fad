from dataclasses import dataclass

from control_plane.agents.agent import Agent
from control_plane.log.ref import CallRef


@dataclass(frozen=True)
class CallContext:
    """`caller_number` is the person's, whoever dialled, and only ever as the phone network gave it."""

    agent: Agent
    call: CallRef
    channel: str
    caller_number: str | None = None
    agent_number: str | None = None
