"""Which turns the distiller has read. They are known by their words, because ids differ between routes."""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

from memory.ledger.words import words
from reducer.ledger import Ledger

_CALLER_ROLES = ("user", "caller")
_AGENT_ROLES = ("assistant", "agent")
_DISTINCTIVE_CHARACTERS = 20


def digest(role: str, text: str) -> str:
    speaker = "caller" if role in _CALLER_ROLES else "agent"
    return blake2b(f"{speaker}:{' '.join(words(text))}".encode(), digest_size=8).hexdigest()


def were_read(ledger: Ledger, turns: Iterable[tuple[str, str]]) -> list[bool]:
    """For a whole call's `(role, text)` pairs. Words said three times and read twice leave the third."""
    seen: Counter[str] = Counter()
    flags = []
    for role, text in turns:
        key = digest(role, text) if role in _CALLER_ROLES + _AGENT_ROLES else ""
        seen[key] += 1
        flags.append(seen[key] <= ledger.read.get(key, 0))
    return flags


def distilled(ledger: Ledger, messages: Iterable[tuple[str, str]]) -> list[bool]:
    """Whether the ledger stands in for each `(role, text)` of a chat history, which may be cut or edited.

    System and tool messages never are. A short "yes" could be any "yes", so it counts only when a
    distinctive message after it does.
    """
    messages = list(messages)
    if not ledger.read:
        return [False] * len(messages)
    flags = were_read(ledger, messages)
    for index in reversed(range(len(messages))):
        if flags[index] and len(messages[index][1]) >= _DISTINCTIVE_CHARACTERS:
            break
        flags[index] = False
    return flags
