"""The ledger of cited facts: append-only, with corrections superseding."""

from functools import cached_property
from typing import Literal

from immutables import Map
from msgspec import Struct

EntryKind = Literal["identity", "objective", "fact", "commitment"]

# The limit that keeps a step of the fold, and of the watchdog, from growing with the call.
MOST_ENTRIES = 400

# Where a platform's own history is replaced by the ledger: the reasons of the two decisions, and the
# cursor that holds `{"summary": whisper id, "items": ids to delete, "through": arrival of the last}`.
SUMMARY = "history_summary"
FORGET = "history_replaced"
REPLACEMENT = "replacement"


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that was said. `value` is a part of `quote`, and `quote` a part of the cited turn.

    Entries are numbered from 1. `turn` counts the caller's turns, and a reply shares the number of the turn
    that it answers. `topic` is a short English label. `critical` marks a medical or safety fact.
    """

    id: int = 0
    kind: EntryKind
    topic: str
    value: str
    quote: str
    turn: int
    turn_id: str
    language: str | None = None
    critical: bool = False
    supersedes: int | None = None
    origin: Literal["distiller", "pattern"] = "distiller"


class Rejection(Struct, frozen=True):
    """A proposed entry that its turn does not bear out."""

    turn: int
    topic: str
    reason: str


class Distillation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`read` holds a digest of each turn that a model read. Patterns add entries and read nothing.

    `doubted` are those of them for which a proposal was rejected, so that the ledger cannot stand in for
    them. `through_seq` is how much of the log the distiller looked at, even if it then failed.
    `is_behind` says that there was more to read than one run takes.
    """

    through_seq: int = 0
    entries: tuple[Entry, ...] = ()
    read: tuple[str, ...] = ()
    doubted: tuple[str, ...] = ()
    rejected: tuple[Rejection, ...] = ()
    is_behind: bool = False
    failure: str | None = None


class Ledger(Struct, frozen=True, kw_only=True, dict=True):
    """`read` counts turns by digest, so a turn is known again under another id or in a chat history."""

    through_seq: int = 0
    entries: tuple[Entry, ...] = ()
    read: Map[str, int] = Map()
    doubted: Map[str, bool] = Map()
    rejected: int = 0
    is_behind: bool = False
    failure: str | None = None

    @cached_property
    def standing(self) -> tuple[Entry, ...]:
        """The entries that nothing has superseded, oldest first."""
        superseded = {entry.supersedes for entry in self.entries}
        return tuple(entry for entry in self.entries if entry.id not in superseded)

    def entry(self, entry_id: int) -> Entry:
        return self.entries[entry_id - 1]

    def after(self, distillation: Distillation) -> "Ledger":
        read = self.read
        for digest in distillation.read:
            read = read.set(digest, read.get(digest, 0) + 1)
        latest = distillation if distillation.through_seq else self
        return Ledger(
            through_seq=max(self.through_seq, distillation.through_seq),
            entries=(self.entries + distillation.entries)[:MOST_ENTRIES],
            read=read,
            doubted=self.doubted.update(dict.fromkeys(distillation.doubted, True)),
            rejected=self.rejected + len(distillation.rejected),
            is_behind=latest.is_behind,
            failure=latest.failure,
        )
