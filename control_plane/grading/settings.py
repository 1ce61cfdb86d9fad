"""An agent's `grading` settings."""

from pydantic import Field

from agent_factory.fields import Strict


class GradingSettings(Strict):
    """`wait_seconds` is the pause for a platform's final record. Unset, it follows from the platform."""

    enabled: bool = True
    votes: int = Field(default=1, ge=1, le=9)
    deadline_seconds: float = Field(default=60, ge=0.5, le=600)
    wait_seconds: float | None = Field(default=None, ge=0, le=3600)
