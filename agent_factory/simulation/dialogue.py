"""A simulated caller and the engine, turn by turn."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from adapters.payload import storable_text
from agent_factory.engine import Engine
from agent_factory.outputs import HangUp, Say, Transfer
from agent_factory.reply import Outputs
from agent_factory.simulation.assertions import Ending
from agent_factory.simulation.callers import Caller


class Unplayable(Exception):
    """The call says nothing about the agent. The text says why, to the account."""


class Dialogue(NamedTuple):
    """`heard` is the greeting, and then the reply to each of the caller's turns."""

    ending: Ending
    heard: list[str]

    @property
    def turns(self) -> int:
        return len(self.heard) - 1


async def converse(
    engine: Engine, caller: Caller, turn_limit: int, after_reply: Callable[[], Awaitable[None]]
) -> Dialogue:
    """Leaves the call for its owner to end. Raises `Unplayable`, as `after_reply` may."""
    greeting, _ = await _listen(engine.greet())
    heard = [greeting]
    for turn in range(1, turn_limit + 1):
        said = await caller.answer(heard[-1])
        if not storable_text(said.say).strip():
            if said.hangs_up and turn > 1:
                return Dialogue("caller", heard)
            raise Unplayable("the caller's model said nothing")
        reply, ending = await _listen(engine.reply(said.say))
        heard.append(reply)
        await after_reply()
        if ending or said.hangs_up:
            return Dialogue(ending or "caller", heard)
    return Dialogue("turn_limit", heard)


async def _listen(outputs: Outputs) -> tuple[str, Ending | None]:
    words = ""
    ending: Ending | None = None
    async for output in outputs:
        if isinstance(output, Say):
            words += output.text
        elif isinstance(output, HangUp | Transfer):
            ending = "hang_up" if isinstance(output, HangUp) else "transfer"
    return words.strip(), ending
