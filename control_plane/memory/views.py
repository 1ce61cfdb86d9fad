"""A prompt's record, as the API shows it."""

from typing import Literal

from pydantic import BaseModel

from reducer.ledger import EntryKind, Ledger
from reducer.prompts import Form, Kept, Matching, MemoryMode, PromptRecord, Reason

_WHY: dict[Reason, str] = {
    "system_prompt": "the operator's system prompt is never changed",
    "newest": "the newest message is never changed",
    "fits": "the whole history was sent",
    "current": "part of the current exchange",
    "recent": "among the latest turns",
    "instruction": "a later system or developer message",
    "undistilled": "the ledger does not cover it yet",
    "pinned": "a kind of fact that has room reserved",
    "correction": "it may correct something said earlier",
    "relevant": "it bears on the newest question",
    "important": "it ranked high on importance and age",
    "mentioned": "it came up again later",
}
MATCHING: dict[Matching, str] = {
    "semantic": "by meaning and by words",
    "partial": "partly by words alone, because this node had not yet embedded the whole history",
    "lexical": "by words alone, because no embedding model was loaded",
    "unused": "nothing had to be ranked",
}


class MessagesView(BaseModel):
    """The messages `first` to `last`, counted from 0 in the request's own list."""

    first: int
    last: int
    fate: Literal["kept", "shrunk", "pinned", "dropped"]
    reason: Reason | Literal["outranked", "distilled_or_outranked"]
    why: str
    turn: int | None = None
    form: Form | None = None
    score: float | None = None
    kind: str | None = None


class TokensView(BaseModel):
    """Estimates. `memory` is the part of `sent` that `max_tokens` caps."""

    sent: int
    full_history: int
    saved_share: float
    system_prompt: int
    system_prompt_share: float
    memory: int
    pinned: int
    ledger: int
    allowance: int | None
    max_tokens: int | None
    over_budget: bool


class ShownEntry(BaseModel):
    id: int
    kind: EntryKind
    topic: str
    value: str
    quote: str
    turn: int


class PromptView(BaseModel):
    seq: int
    turn: int
    mode: MemoryMode
    matching: Matching
    matching_detail: str
    tokens: TokensView
    messages: list[MessagesView]
    ledger: list[ShownEntry]
    distilled_messages: int
    unanswered_tools: int
    orphaned_results: int


def prompt_view(seq: int, record: PromptRecord, ledger: Ledger) -> PromptView:
    shown = [ledger.entry(entry_id) for entry_id in record.ledger if entry_id <= len(ledger.entries)]
    return PromptView(
        seq=seq,
        turn=record.turn,
        mode=record.mode,
        matching=record.matching,
        matching_detail=MATCHING[record.matching],
        tokens=_tokens(record),
        messages=fates_of(record),
        ledger=[ShownEntry.model_validate(entry, from_attributes=True) for entry in shown],
        distilled_messages=record.distilled,
        unanswered_tools=record.unanswered_tools,
        orphaned_results=record.orphaned_results,
    )


def _tokens(record: PromptRecord) -> TokensView:
    return TokensView(
        sent=record.tokens_sent,
        full_history=record.tokens_full,
        saved_share=round(1 - record.tokens_sent / record.tokens_full, 3) if record.tokens_full else 0,
        system_prompt=record.tokens_system,
        system_prompt_share=round(record.tokens_system / max(record.tokens_sent, 1), 3),
        memory=record.tokens_memory,
        pinned=record.tokens_pinned,
        ledger=record.tokens_ledger,
        allowance=record.allowance,
        max_tokens=record.max_tokens,
        over_budget=record.over_budget,
    )


def fates_of(record: PromptRecord) -> list[MessagesView]:
    """Every message of the request, once."""
    fates, unseen = [], 0
    for kept in record.kept:
        if kept.first > unseen:
            fates.append(_dropped(unseen, kept.first - 1, record))
        fates.append(_kept(kept))
        unseen = kept.last + 1
    if unseen < record.messages:
        fates.append(_dropped(unseen, record.messages - 1, record))
    return fates


def _kept(kept: Kept) -> MessagesView:
    return MessagesView(
        first=kept.first,
        last=kept.last,
        fate="pinned" if kept.reason == "pinned" else "kept" if kept.form == "full" else "shrunk",
        reason=kept.reason,
        why=_WHY[kept.reason],
        turn=kept.turn,
        form=kept.form,
        score=kept.score,
        kind=kept.kind,
    )


def _dropped(first: int, last: int, record: PromptRecord) -> MessagesView:
    why = "it ranked below what fitted, and can return for another question"
    if record.distilled:
        why = f"the ledger stands in for it, or {why}"
    reason: Literal["outranked", "distilled_or_outranked"]
    reason = "distilled_or_outranked" if record.distilled else "outranked"
    return MessagesView(first=first, last=last, fate="dropped", reason=reason, why=why)
