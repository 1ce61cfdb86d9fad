"""One call with a factory agent: text in, text out."""

from collections.abc import AsyncGenerator, Mapping
from typing import Literal

from agent_factory.outputs import EndOfReply, HangUp, Output, Say, Transfer
from control_plane.agents.agent import Agent
from control_plane.log.ref import CallRef

__all__ = ["Conversation", "EndOfReply", "Factory", "HangUp", "Output", "Say", "Transfer"]

Channel = Literal["phone", "widget", "terminal"]
Direction = Literal["inbound", "outbound"]
Outputs = AsyncGenerator[Output, None]


class NoTalkingModel(Exception):
    """Raised by `begin`. The text names the setting."""


class Conversation:
    """A new reply, `interrupt` and `end` each finish the stream in progress, from any task."""

    agent: Agent
    call: CallRef

    def greet(self) -> Outputs:
        raise NotImplementedError

    def reply(self, text: str) -> Outputs:
        raise NotImplementedError

    def press(self, digit: str) -> Outputs:
        raise NotImplementedError

    async def interrupt(self, heard: str) -> None:
        raise NotImplementedError

    async def end(self, reason: str) -> None:
        raise NotImplementedError


class Factory:
    """`app.state.factory`"""

    async def begin(
        self,
        agent: Agent,
        provider_call_id: str,
        *,
        channel: Channel,
        direction: Direction = "inbound",
        caller_number: str | None = None,
        agent_number: str | None = None,
        variables: Mapping[str, str] | None = None,
        notice: str | None = None,
        is_recorded: bool = False,
    ) -> Conversation:
        """`caller_number` is the person's, whoever dialled. `is_recorded` adds the recording notice.

        `notice` is any further sentence that the channel must have said first.
        """
        raise NotImplementedError
