"""The messages that go as messages, in their own roles, rather than as excerpts."""

from collections.abc import Sequence

from memory.prompt.blocks import Block, Part, pair, shrink, tokens_of
from memory.prompt.history import INSTRUCTION_ROLES, Entry, first_spoken
from reducer.prompts import Reason

_LEAST_WORTH_SENDING = 16


class Window:
    def __init__(self, blocks: Sequence[Block], entries: Sequence[Entry]) -> None:
        self.tokens = 0
        self._blocks = blocks
        self._newest = len(entries) - 1
        self._roles = [entries[block[0].position or 0].role for block in blocks]
        self._taken: dict[int, tuple[Block, Reason]] = {}
        self._question = self._last("user", len(blocks))

    def parts(self) -> list[tuple[Part, Reason]]:
        return [(part, reason) for _, (block, reason) in sorted(self._taken.items()) for part in block]

    def positions(self) -> set[int]:
        return {part.position for part, _ in self.parts() if part.position is not None}

    def take_current(self, room: int) -> None:
        """The newest message with its tool call, the caller's question, then the steps between them."""
        newest = next(
            number
            for number in reversed(range(len(self._blocks)))
            if any(part.position == self._newest for part in self._blocks[number])
        )
        question = None if self._question == newest else self._question
        set_aside = 0 if question is None else min(tokens_of(self._blocks[question]), room // 2)
        self._take(newest, shrink(self._blocks[newest], room - set_aside, self._newest), "current")
        if question is not None:
            self._offer(question, room - self.tokens, "current", may_cut=True)
        for number in reversed(range((self._question or 0) + 1, len(self._blocks))):
            if self._question is None or room - self.tokens < _LEAST_WORTH_SENDING:
                break
            may_cut = self._roles[number] not in INSTRUCTION_ROLES
            self._offer(number, room - self.tokens, "current", may_cut=may_cut)

    def take_instructions(self, room: int) -> None:
        """Later system and developer messages, newest first. Half an instruction could mean its opposite."""
        limit = self.tokens + room
        for number in reversed(range(len(self._blocks))):
            if self._roles[number] in INSTRUCTION_ROLES:
                self._offer(number, limit - self.tokens, "instruction")

    def take_last_reply(self, room: int) -> None:
        """What the caller is answering: without it, "yes" means nothing."""
        if self._question and self._roles[self._question - 1] == "assistant":
            self._offer(self._question - 1, room, "recent", may_cut=True)

    def take_recent(self, room: int, reason: Reason, skipped: Sequence[bool] = ()) -> None:
        """An unbroken run back from the newest message, passing over the positions marked in `skipped`."""
        limit = self.tokens + room
        for number in reversed(range(len(self._blocks))):
            block = self._blocks[number]
            if skipped and len(block) == 1 and skipped[block[0].position or 0]:
                continue
            if self._roles[number] not in INSTRUCTION_ROLES and not self._offer(
                number, limit - self.tokens, reason
            ):
                break

    def _last(self, role: str, before: int) -> int | None:
        return next((number for number in reversed(range(before)) if self._roles[number] == role), None)

    def _offer(self, number: int, room: int, reason: Reason, *, may_cut: bool = False) -> bool:
        if number in self._taken:
            return True
        block = self._blocks[number]
        if may_cut and room >= _LEAST_WORTH_SENDING:
            block = shrink(block, room)
        if tokens_of(block) > room:
            return False
        self._take(number, block, reason)
        return True

    def _take(self, number: int, block: Block, reason: Reason) -> None:
        self._taken[number] = block, reason
        self.tokens += sum(part.tokens for part in block if part.position != self._newest)


def plain_window(entries: Sequence[Entry], room: int | None) -> list[Part]:
    """What would go with no pins, excerpts or ledger: the system prompt, and the newest that fit `room`."""
    start = first_spoken(entries)
    system = [Part(at, entries[at].message, entries[at].tokens) for at in range(start)]
    blocks = pair([entry.message for entry in entries], entries, start).blocks
    if room is None or not blocks or sum(map(tokens_of, blocks)) - entries[-1].tokens <= room:
        return [*system, *(part for block in blocks for part in block)]
    window = Window(blocks, entries)
    window.take_current(room)
    window.take_instructions((room - window.tokens) // 2)
    window.take_recent(room - window.tokens, "recent")
    return [*system, *(part for part, _ in window.parts())]
