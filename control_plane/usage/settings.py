from pydantic import Field

from control_plane.agents.fields import Strict


class Caps(Strict):
    """In US dollars. A cap that is reached stops supervisor models and leaves the reflexes on."""

    per_call: float | None = Field(default=None, ge=0)
    per_day: float | None = Field(default=None, ge=0)
