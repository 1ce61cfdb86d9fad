"""Sharing the budget between the current exchange, pinned facts, the ledger, recent turns and excerpts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from inference.embeddings import Encoder
from inference.tokens import MESSAGE_TOKENS, count_tokens, message_tokens
from memory.fading import Corrections, Excerpts, rank
from memory.ledger import distilled, render
from memory.policy import Policy
from memory.prompt.blocks import Block, Part, pair, tokens_of
from memory.prompt.history import Entry, History, Message, first_spoken
from memory.prompt.window import Window
from reducer.ledger import Ledger
from reducer.prompts import Cut, Kept, PromptRecord, Reason

# Shares of the room that is left when each takes its turn.
_INSTRUCTIONS = 0.5
_LAST_REPLY = 0.25
_RECENT = 0.1
_LEDGER = {"ledger": 0.75, "both": 0.5}
# Facts need about this much. A larger budget goes mostly to recent turns, which a model follows best.
_ENOUGH_FOR_EXCERPTS = 600


@dataclass(frozen=True)
class Prompt:
    """`sizes` are the tokens of each message of the request."""

    messages: list[Message]
    record: PromptRecord
    sizes: Sequence[int] = ()


def allowance(cap: int, history_tokens: int) -> int:
    """The room for all but pinned facts: four fifths of the cap at first, rising ever more slowly to all."""
    return cap - round(0.2 * cap * cap / max(history_tokens, cap, 1))


def assemble(
    messages: Sequence[Message],
    policy: Policy,
    *,
    history: History | None = None,
    encoder: Encoder | None = None,
    ledger: Ledger | None = None,
    reserve: int = 0,
    patience: float | None = None,
) -> Prompt:
    """The messages to send, which share objects with `messages` and leave them unchanged.

    `history` is the call's cache. Without an `encoder`, matching is lexical. `reserve` is the part of the cap
    that the caller of this function will fill with notes. With `patience`, sentences that cannot be embedded
    in that many seconds are matched lexically, and only then can the same request give different prompts.
    """
    history = history or History()
    history.read(messages)
    entries = history.entries
    start = first_spoken(entries)
    system = [(Part(at, messages[at], entries[at].tokens), "system_prompt") for at in range(start)]
    sizes = [entry.tokens for entry in entries]
    record = PromptRecord(
        tokens_sent=0,
        tokens_full=sum(sizes),
        tokens_system=sum(sizes[:start]),
        max_tokens=policy.cap,
        mode=policy.mode,
        turn=entries[-1].turn if entries else 0,
        messages=len(entries),
    )
    paired = pair(messages, entries, start)
    record = replace(record, unanswered_tools=paired.unanswered, orphaned_results=paired.orphaned)
    if ledger is None or policy.mode not in _LEDGER:
        ledger = Ledger()
    covered: Sequence[bool] = ()
    if policy.mode == "ledger" and ledger.read:
        covered = distilled(ledger, [(entry.role, entry.text) for entry in entries])

    body: Sequence[tuple[Part, Any]]
    excerpts: list[Kept] = []
    older = sum([part.tokens for block in paired.blocks for part in block])
    older -= entries[-1].tokens if paired.blocks else 0
    if policy.cap is None or not paired.blocks or (older <= policy.cap - reserve and not any(covered)):
        body = [(part, "fits") for block in paired.blocks for part in block]
    else:
        fitting = _Fitting(history, paired.blocks, policy, max(0, policy.cap - reserve), older)
        body, excerpts, record = fitting.fit(record, encoder, patience, ledger, covered)

    parts = [*system, *body]
    sent = sum(part.tokens for part, _ in parts)
    memory = sum(part.tokens for part, _ in body if part.position != len(entries) - 1)
    record = replace(
        record,
        tokens_sent=sent,
        tokens_memory=memory,
        over_budget=policy.cap is not None and memory > max(0, policy.cap - reserve),
        kept=tuple(sorted([*_runs(parts, entries), *excerpts], key=lambda kept: kept.first)),
        cuts=tuple(Cut(part.position or 0, part.cut_to) for part, _ in body if part.cut_to is not None),
    )
    return Prompt([part.message for part, _ in parts], record, sizes)


@dataclass(frozen=True)
class _Fitting:
    history: History
    blocks: list[Block]
    policy: Policy
    room: int
    history_tokens: int

    def fit(
        self,
        record: PromptRecord,
        encoder: Encoder | None,
        patience: float | None,
        ledger: Ledger,
        covered: Sequence[bool],
    ) -> tuple[list[tuple[Part, Reason]], list[Kept], PromptRecord]:
        entries = self.history.entries
        ranking = rank(self.history.indexed(), encoder, self.policy.pinned_kinds, patience)
        stood_in_for = {position for position, is_covered in enumerate(covered) if is_covered}
        lane = int(self.policy.pinned_share * self.room)
        corrections = Corrections(ranking)
        pinned = Excerpts(ranking, corrections, stood_in_for | {len(entries) - 1})
        pinned.pin(lane)
        reserved = pinned.tokens + MESSAGE_TOKENS if pinned.tokens else 0
        allowed = allowance(self.room, self.history_tokens)
        unpinned = min(allowed, self.room - reserved)

        window = Window(self.blocks, entries)
        window.take_current(self.room - reserved)
        window.take_instructions(int(_INSTRUCTIONS * (unpinned - window.tokens)))
        window.take_last_reply(int(_LAST_REPLY * (unpinned - window.tokens)))
        question = next((entry.text for entry in reversed(entries) if entry.role == "user"), "")
        share = _LEDGER.get(self.policy.mode, 0)
        rendering = render(ledger, int(share * (unpinned - window.tokens)), count_tokens, question)
        ledger_tokens = rendering.tokens + 2 if rendering.text else 0
        left = unpinned - window.tokens - ledger_tokens - MESSAGE_TOKENS
        in_window = window.positions() | stood_in_for
        waiting = (block for block in self.blocks if len(block) > 1 or block[0].position not in in_window)
        if stood_in_for and sum(map(tokens_of, waiting)) <= left:
            window.take_recent(left, "undistilled", covered)
        else:
            recent = max(_RECENT * left, 0.6 * (left - _ENOUGH_FOR_EXCERPTS))
            window.take_recent(int(recent), "recent", covered)

        excerpts = Excerpts(ranking, corrections, stood_in_for | window.positions())
        left = self.room - window.tokens - ledger_tokens - MESSAGE_TOKENS
        excerpts.pin(min(lane, left))
        tokens_pinned = excerpts.tokens
        excerpts.fill(left - max(0, self.room - allowed - tokens_pinned))

        body = window.parts()
        if text := "\n\n".join(filter(None, [rendering.text, excerpts.text()])):
            # Speech is recalled in the caller's role, which gives it no authority that it did not have.
            recalled = {"role": "user", "content": text}
            body.insert(0, (Part(None, recalled, message_tokens(recalled)), "relevant"))
        record = replace(
            record,
            allowance=allowed,
            matching=ranking.matching,
            tokens_pinned=tokens_pinned,
            tokens_ledger=rendering.tokens,
            ledger=rendering.shown,
            distilled=len(stood_in_for - window.positions()),
            quoted=excerpts.quoted(),
        )
        return body, excerpts.kept(), record


def _runs(parts: Sequence[tuple[Part, Any]], entries: Sequence[Entry]) -> list[Kept]:
    runs: list[list[Any]] = []
    newest, previous, before = len(entries) - 1, -1, None
    for part, reason in parts:
        if (position := part.position) is None:
            continue
        how = "cut" if part.is_cut else "full", "newest" if position == newest else reason
        if position == previous + 1 and how == before:
            runs[-1][1] = position
        else:
            runs.append([position, position, entries[position].turn, *how])
        previous, before = position, how
    return [Kept(*run) for run in runs]
