from typing import Literal

from pydantic import Field

from control_plane.agents.fields import Strict
from control_plane.ledger.settings import LedgerSettings


class MemorySettings(Strict):
    mode: Literal["fading", "ledger", "both", "off"] = "fading"
    max_tokens: int | None = Field(default=None, ge=1, le=10_000_000)
    ledger: LedgerSettings = LedgerSettings()
