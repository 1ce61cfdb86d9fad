"""What the proxy sent to the talking model on one turn. It holds no text of the call."""

from typing import Literal

from msgspec import Struct

MemoryMode = Literal["fading", "ledger", "both", "off"]
Matching = Literal["semantic", "partial", "lexical", "unused"]
Form = Literal["full", "sentence", "gist", "cut"]
Reason = Literal[
    "system_prompt",
    "newest",
    "fits",
    "current",
    "recent",
    "instruction",
    "undistilled",
    "pinned",
    "correction",
    "relevant",
    "important",
    "mentioned",
]

OUTLINE_CURSOR = "outlined"


class Kept(Struct, frozen=True, array_like=True, omit_defaults=True):
    """The messages `first` to `last`, counted from 0 in the request's own list.

    `turn` is that of `first`, and counts the caller's turns. `kind` says what a pinned turn was taken for.
    """

    first: int
    last: int
    turn: int
    form: Form
    reason: Reason
    score: float | None = None
    kind: str | None = None


class Quoted(Struct, frozen=True, array_like=True, omit_defaults=True):
    """Which sentences of a message were quoted, counted from 0, and which of those went as gists.

    `has_question` says that the agent's question before it was quoted too.
    """

    position: int
    sentences: tuple[int, ...]
    gists: tuple[int, ...] = ()
    has_question: bool = False


class Cut(Struct, frozen=True, array_like=True):
    position: int
    characters: int


class OutlinedCall(Struct, frozen=True, array_like=True):
    id: str | None
    name: str
    digest: str


class Outlined(Struct, frozen=True, array_like=True, omit_defaults=True):
    """One message. `digest` is a keyed hash of its words, and `margins` are the blanks around those.

    `answers` names the tool call that it is the result of.
    """

    role: str
    tokens: int
    digest: str = ""
    answers: str | None = None
    calls: tuple[OutlinedCall, ...] = ()
    margins: tuple[str, ...] = ()


class Outline(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A request's messages, so that their words can be found in the log.

    `system` holds the tokens of each leading instruction. Of the messages after those, the first `shared`
    are as in the call's previous outline, and `added` are the rest.
    """

    system: tuple[int, ...] = ()
    shared: int = 0
    added: tuple[Outlined, ...] = ()


class PromptRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Its size follows the budget, not the call: a message that `kept` does not name was dropped.

    Tokens are estimates. `tokens_sent` and `tokens_full` count every message, the system prompt included.
    `tokens_memory` is the part that `max_tokens` caps. `over_budget` says that even the shortest valid form
    of the current tool exchange was above the cap. `ledger` holds the ids of the entries that were shown.
    `tokens_notes` is the whispers' part of `tokens_memory`. Records of earlier releases have no `quoted`,
    `cuts`, `outline` or `tokens_notes`.
    """

    tokens_sent: int
    tokens_full: int = 0
    tokens_system: int = 0
    tokens_memory: int = 0
    tokens_pinned: int = 0
    tokens_ledger: int = 0
    tokens_notes: int = 0
    max_tokens: int | None = None
    allowance: int | None = None
    over_budget: bool = False
    mode: MemoryMode = "fading"
    matching: Matching = "unused"
    turn: int = 0
    messages: int = 0
    kept: tuple[Kept, ...] = ()
    distilled: int = 0
    ledger: tuple[int, ...] = ()
    unanswered_tools: int = 0
    orphaned_results: int = 0
    quoted: tuple[Quoted, ...] = ()
    cuts: tuple[Cut, ...] = ()
    outline: Outline | None = None
