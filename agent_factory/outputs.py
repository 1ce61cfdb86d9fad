"""What a conversation asks of its channel."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Say:
    """The next piece of a reply, with its own spaces. A notice or an apology is not `interruptible`."""

    text: str
    interruptible: bool = True


@dataclass(frozen=True)
class EndOfReply:
    """All has been said. It comes once in each reply, and only a `Transfer` or a `HangUp` follows it."""


@dataclass(frozen=True)
class Transfer:
    """Once the reply has been heard. The widget is never asked to, and the terminal only shows it."""

    number: str


@dataclass(frozen=True)
class HangUp:
    """Once the reply has been heard."""

    reason: str = "agent_ended"


Output = Say | EndOfReply | Transfer | HangUp
