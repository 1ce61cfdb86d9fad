"""Which turns the distiller has read. They are known by their words, because ids differ between routes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from memory.ledger.words import words
from reducer.ledger import Ledger

_SPEAKERS = {"user": "caller", "caller": "caller", "assistant": "agent", "agent": "agent"}
_DISTINCTIVE_CHARACTERS = 20


def digest(role: str, text: str) -> str:
    said = f"{_SPEAKERS.get(role, role)}:{' '.join(words(text))}"
    return blake2b(said.encode(), digest_size=8).hexdigest()


def were_read(ledger: Ledger, digests: Sequence[str]) -> list[bool]:
    """For a whole call's turns, in order. Words said three times and read twice leave the third."""
    seen: Counter[str] = Counter()
    flags = []
    for key in digests:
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
    digests = [digest(role, text) for role, text in messages]
    flags = were_read(ledger, digests)
    for index in reversed(range(len(messages))):
        if flags[index] and len(messages[index][1]) >= _DISTINCTIVE_CHARACTERS:
            break
        flags[index] = False
    return [flag and key not in ledger.doubted for flag, key in zip(flags, digests, strict=True)]
