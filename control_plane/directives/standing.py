"""What an agent's new calls are dealt. It is kept on the agent's row, so that every node has it in memory."""

from typing import Final
from uuid import UUID

from pydantic import BaseModel

STANDING_CHANNEL: Final = "standing_changed"


class Wording(BaseModel, frozen=True):
    version: int
    text: str


class Canary(BaseModel, frozen=True):
    trial_id: UUID
    share: float
    wording: Wording


class Standing(BaseModel, frozen=True):
    """While it `is_pinned`, only a person changes the `active` version."""

    revision: int = 0
    active: Wording | None = None
    canary: Canary | None = None
    is_pinned: bool = False

    @property
    def has_text(self) -> bool:
        return self.active is not None or self.canary is not None
