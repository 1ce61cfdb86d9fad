"""What an operator asks of memory."""

from dataclasses import dataclass

from reducer.prompts import MemoryMode

LEDGER_MAX_TOKENS = 2000


@dataclass(frozen=True)
class PinnedKind:
    name: str
    phrases: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Policy:
    mode: MemoryMode = "fading"
    max_tokens: int | None = None
    pinned_share: float = 0.3
    pinned_kinds: tuple[PinnedKind, ...] = ()

    @property
    def cap(self) -> int | None:
        """None where the whole history is sent, however long."""
        if self.mode == "off":
            return None
        if self.max_tokens is None and self.mode != "fading":
            return LEDGER_MAX_TOKENS
        return self.max_tokens
