from dataclasses import dataclass

from agent_factory.tools.numbers import e164
from control_plane.agents.agent import Agent
from control_plane.log.ref import CallRef

# What networks send for a withheld number: ANONYMOUS, RESTRICTED and so on, spelt on a keypad.
_WITHHELD = frozenset({"+266696687", "+7378742833", "+2562533", "+8656696", "+86282452253"})


@dataclass(frozen=True)
class CallContext:
    """`caller_number` is the person's, whoever dialled."""

    agent: Agent
    call: CallRef
    channel: str
    caller_number: str | None = None
    agent_number: str | None = None

    @property
    def known_number(self) -> str | None:
        """The number that identifies the caller. A web page's visitor could claim any."""
        if self.channel == "widget" or self.caller_number is None:
            return None
        try:
            number = e164(self.caller_number)
        except ValueError:
            return None
        return None if number in _WITHHELD else number
