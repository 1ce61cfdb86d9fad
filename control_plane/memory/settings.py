from typing import Literal, Self

from pydantic import Field, model_validator

from agent_factory.fields import Name, Sentence, Strict
from control_plane.ledger.settings import LedgerSettings
from memory.policy import PinnedKind, Policy


class Pin(Strict):
    """A kind of fact to pin beside medical and safety ones, known by its words or by sentences like it."""

    name: Name
    phrases: list[Name] = Field(default=[], max_length=50)
    examples: list[Sentence] = Field(default=[], max_length=10)

    @model_validator(mode="after")
    def _findable(self) -> Self:
        if not self.phrases and not self.examples:
            raise ValueError("needs phrases or examples")
        return self


class MemorySettings(Strict):
    """Without `max_tokens`, mode `fading` sends the whole history."""

    mode: Literal["fading", "ledger", "both", "off"] = "fading"
    max_tokens: int | None = Field(default=None, ge=1, le=10_000_000)
    pinned_share: float = Field(default=Policy.pinned_share, ge=0, le=0.8)
    pin: list[Pin] = Field(default=[], max_length=10)
    ledger: LedgerSettings = LedgerSettings()

    def policy(self) -> Policy:
        kinds = tuple(PinnedKind(pin.name, tuple(pin.phrases), tuple(pin.examples)) for pin in self.pin)
        return Policy(self.mode, self.max_tokens, self.pinned_share, kinds)
