from pydantic import Field

from agent_factory.fields import Strict
from memory.ledger.distiller import EVERY_TURNS


class LedgerSettings(Strict):
    """Turns are the caller's."""

    every_turns: int = Field(default=EVERY_TURNS, ge=1, le=6)
    watchdog: bool = True
    reground_every_turns: int | None = Field(default=None, ge=2, le=1000)
