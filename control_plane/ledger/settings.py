from pydantic import Field

from control_plane.agents.fields import Strict


class LedgerSettings(Strict):
    """Turns are the caller's."""

    every_turns: int = Field(default=4, ge=1, le=6)
    watchdog: bool = True
    reground_every_turns: int | None = Field(default=None, ge=2, le=1000)
