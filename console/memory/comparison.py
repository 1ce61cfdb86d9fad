"""One request's prompt beside what a plain window would have sent. It needs no database.

    prompt = memory.prompt.assemble(messages, policy, ledger=ledger)
    shown = compare(messages, prompt.record, ledger)    # The request's own messages. Use a thread.

    <link rel="stylesheet" href="{{ asset('memory/comparison.css') }}">
    {% import "memory/comparison.html" as memory %}
    {{ memory.figures(shown) }} {{ memory.losses(shown) }} {{ memory.side_by_side(shown) }}

Each macro stands alone, in a card or out of one. `side_by_side` is best in a `flush` card.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from console.memory.messages import Words, speaker_of, words_of
from control_plane.memory.views import MATCHING, MessagesView, fates_of
from inference.tokens import count_tokens
from memory.ledger.rendering import lines_shown
from memory.prompt import Message
from memory.prompt.retelling import Original, entries_of, originals_of, shortened
from memory.prompt.window import plain_window
from reducer.ledger import Entry, Ledger
from reducer.prompts import PromptRecord

Carrier = Literal["both", "memory", "window", "neither"]

# A longer run is folded. The end of the request never is, because it is the turn being answered.
_LONGEST_OPEN_RUN: dict[Carrier, int] = {"neither": 1, "window": 6, "both": 12}
_ALWAYS_OPEN = 4


@dataclass(frozen=True)
class Row:
    """One message of the request. Words are None where they are not known, and where none were sent.

    `asked` is the agent's question, where it was quoted with the caller's short answer.
    """

    position: int
    turn: int
    speaker: str
    original: Original
    said: Words | None
    fate: MessagesView
    sent: Words | None
    asked: str
    is_in_ledger: bool
    window: Literal["kept", "shrunk", "dropped"]
    in_window: Words | None

    @property
    def carrier(self) -> Carrier:
        if self.window == "dropped":
            return "memory" if self.fate.fate != "dropped" or self.is_in_ledger else "neither"
        return "both" if self.fate.fate != "dropped" or self.is_in_ledger else "window"


@dataclass(frozen=True)
class Run:
    carrier: Carrier
    rows: list[Row]
    is_folded: bool


@dataclass(frozen=True)
class LedgerLine:
    entry: Entry
    text: str


@dataclass(frozen=True)
class Comparison:
    """`ledger` is empty where the record's lines cannot be rebuilt."""

    record: PromptRecord
    rows: list[Row]
    ledger: list[LedgerLine]
    window_tokens: int

    @property
    def matching(self) -> str:
        return MATCHING[self.record.matching]

    @property
    def lost(self) -> list[Row]:
        """What only memory sent, with pinned facts and corrections first."""
        urgency = {"pinned": 0, "correction": 1, "relevant": 2}
        return sorted(
            (row for row in self.rows if row.carrier == "memory"),
            key=lambda row: (
                1 if row.is_in_ledger else urgency.get(row.fate.reason, 3),
                -(row.fate.score or 0),
            ),
        )

    @property
    def only_in_window(self) -> int:
        return sum(row.carrier == "window" for row in self.rows)

    @property
    def runs(self) -> list[Run]:
        older, newest = self.rows[:-_ALWAYS_OPEN], self.rows[-_ALWAYS_OPEN:]
        runs = []
        for carrier, grouped in groupby(older, lambda row: row.carrier):
            rows = list(grouped)
            runs.append(Run(carrier, rows, len(rows) > _LONGEST_OPEN_RUN.get(carrier, len(rows))))
        return runs + [Run(row.carrier, [row], False) for row in newest]

    def count(self, fate: str) -> int:
        return sum(row.fate.fate == fate for row in self.rows)


def compare(messages: Sequence[Message], record: PromptRecord, ledger: Ledger | None = None) -> Comparison:
    """`messages` are those that `record` was made from."""
    return compare_originals(originals_of(messages), record, ledger or Ledger())


def compare_originals(originals: Sequence[Original], record: PromptRecord, ledger: Ledger) -> Comparison:
    """For a request that was rebuilt, and whose words may be known only in part."""
    entries = entries_of(originals)
    notes = record.tokens_notes
    room = None if record.max_tokens is None else max(0, record.max_tokens - notes)
    parts = plain_window(entries, room)
    window = {part.position: part for part in parts}
    fates = [fate for fate in fates_of(record) for _ in range(fate.first, fate.last + 1)]
    short = shortened(record, originals)
    texts = lines_shown(ledger, record.ledger, record.tokens_ledger, count_tokens)
    lines = [
        LedgerLine(ledger.entry(number), text) for number, text in zip(record.ledger, texts, strict=False)
    ]
    cited = {_place_of(line.entry, originals) for line in lines}

    rows = []
    for position, (original, entry, fate) in enumerate(zip(originals, entries, fates, strict=True)):
        said = None if original.fidelity == "unknown" else words_of(original.message)
        shown, part = short.get(position), window.get(position)
        is_cut = part is not None and part.is_cut
        rows.append(
            Row(
                position=position,
                turn=entry.turn,
                speaker=speaker_of(original.message),
                original=original,
                said=said,
                fate=fate,
                sent=words_of(shown.message) if shown else said if fate.form == "full" else None,
                asked=shown.asked if shown else "",
                is_in_ledger=position in cited,
                window="dropped" if part is None else "shrunk" if is_cut else "kept",
                in_window=words_of(part.message) if part and said else None,
            )
        )
    return Comparison(record, rows, lines, notes + sum(part.tokens for part in parts))


def _place_of(entry: Entry, originals: Sequence[Original]) -> int | None:
    """The message that a ledger entry quotes."""
    role = "assistant" if entry.kind == "commitment" else "user"
    holding = [
        position
        for position, each in enumerate(originals)
        if each.message.get("role") == role and entry.quote in each.text
    ]
    return next((at for at in holding if originals[at].turn_id == entry.turn_id), next(iter(holding), None))
