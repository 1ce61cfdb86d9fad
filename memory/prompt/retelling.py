"""What was sent of each message, worked out afterwards from a request and its record."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Literal

from inference.tokens import message_tokens, text_of
from memory.fading.excerpts import joined
from memory.fading.index import last_question, parts_of
from memory.fading.text import gist, quotable
from memory.prompt.blocks import cut_part, pair
from memory.prompt.history import RESULT_ROLES, Entry, Message
from reducer.prompts import PromptRecord, Quoted

Fidelity = Literal["exact", "logged", "unknown"]


@dataclass(frozen=True)
class Original:
    """A message of a past request, and the tokens that it had.

    `logged` words are the log's version, which differs from the request's, as where a card is masked.
    Of an `unknown` message only the role holds. `turn_id` and `run_id` are the log's names for it.
    """

    message: Message
    tokens: int
    fidelity: Fidelity = "exact"
    turn_id: str | None = None
    run_id: str | None = None

    @property
    def text(self) -> str:
        return text_of(self.message)


@dataclass(frozen=True)
class Shortened:
    """`asked` is the agent's question, where it was quoted with a short answer."""

    message: Message
    asked: str = ""


def originals_of(messages: Sequence[Message]) -> list[Original]:
    return [Original(message, message_tokens(message)) for message in messages]


def entries_of(originals: Sequence[Original]) -> list[Entry]:
    roles = [str(each.message.get("role")) for each in originals]
    turns = accumulate(int(role == "user") for role in roles)
    return [
        Entry(each.message, role, each.text, each.tokens, turn)
        for each, role, turn in zip(originals, roles, turns, strict=True)
    ]


def shortened(record: PromptRecord, originals: Sequence[Original]) -> dict[int, Shortened]:
    """By position, each message that was quoted or cut, where its exact words are known."""
    found: dict[int, Shortened] = {}
    for quoted in record.quoted:
        if (original := originals[quoted.position]).fidelity == "exact":
            before = originals[quoted.position - 1]
            has_question = quoted.has_question and before.fidelity == "exact"
            asked = quotable(last_question(before.text)) if has_question else ""
            found[quoted.position] = Shortened({"content": _excerpt(original, quoted)}, asked)
    if cuts := {cut.position: cut.characters for cut in record.cuts}:
        blocks = pair([each.message for each in originals], entries_of(originals), 0).blocks
        for part in chain.from_iterable(blocks):
            if part.position in cuts and originals[part.position].fidelity == "exact":
                found[part.position] = Shortened(cut_part(part, cuts[part.position]).message)
    return found


def _excerpt(original: Original, quoted: Quoted) -> str:
    parts = parts_of(original.text, is_tool=original.message.get("role") in RESULT_ROLES)
    # A short answer is indexed a second time, with its question, one place past its only sentence.
    shown = {place: quotable(parts[min(place, len(parts) - 1)]) for place in quoted.sentences}
    return joined({place: gist(text) if place in quoted.gists else text for place, text in shown.items()})
