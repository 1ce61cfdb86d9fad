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
    ending: Ending
    turns: int


async def converse(
    engine: Engine, caller: Caller, turn_limit: int, after_reply: Callable[[], Awaitable[None]]
) -> Dialogue:
    """Leaves the call for its owner to end. Raises `Unplayable`, as `after_reply` may."""
    heard, _ = await _listen(engine.greet())
    for turn in range(1, turn_limit + 1):
        said = await caller.answer(heard)
        if not storable_text(said.say).strip():
            if said.hangs_up and turn > 1:
                return Dialogue("caller", turn - 1)
            raise Unplayable("the caller's model said nothing")
        heard, ending = await _listen(engine.reply(said.say))
        await after_reply()
        if ending or said.hangs_up:
            return Dialogue(ending or "caller", turn)
    return Dialogue("turn_limit", turn_limit)


async def _listen(outputs: Outputs) -> tuple[str, Ending | None]:
    words = ""
    ending: Ending | None = None
    async for output in outputs:
        if isinstance(output, Say):
            words += output.text
        elif isinstance(output, HangUp | Transfer):
            ending = "hang_up" if isinstance(output, HangUp) else "transfer"
    return words, ending
