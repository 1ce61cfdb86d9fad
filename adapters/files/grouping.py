"""Gathering rows into calls when each row is one message, and the rows of different calls may be mixed."""

from collections import OrderedDict
from collections.abc import Iterator

from adapters.base import Malformed
from adapters.files.conversation import Conversation

MAX_HELD_ROWS = 30_000
MAX_HELD_CHARACTERS = 32_000_000


class OpenCalls:
    """Calls that may still get rows. Past the limits, the longest idle one is taken as complete."""

    def __init__(self) -> None:
        self._open: OrderedDict[str | None, Conversation] = OrderedDict()
        self._sizes: dict[str | None, tuple[int, int]] = {}
        self._closed: set[str | None] = set()
        self._latest: str | None = None
        self._rows = 0
        self._characters = 0

    def next_message(self, call_id: str | None, line: int, characters: int) -> Conversation:
        """A row that names no call belongs with the one before it, as in a sheet with merged cells."""
        call_id = self._latest = call_id or self._latest
        if call_id in self._closed:
            raise Malformed("this row is too far from the rest of its call; sort the file by call")
        if call_id not in self._open:
            self._open[call_id] = Conversation(call_id, line)
        self._open.move_to_end(call_id)
        conversation = self._open[call_id]
        conversation.next_message()
        if not conversation.is_too_long:
            rows, held = self._sizes.get(call_id, (0, 0))
            self._sizes[call_id] = (rows + 1, held + characters)
            self._rows += 1
            self._characters += characters
        return conversation

    def lose_message(self) -> None:
        """An unreadable row most likely belongs with the one before it."""
        if self._open:
            conversation = next(reversed(self._open.values()))
            conversation.next_message()
            conversation.lose_message()

    def overflow(self) -> Iterator[Conversation]:
        while self._rows > MAX_HELD_ROWS or self._characters > MAX_HELD_CHARACTERS:
            call_id, conversation = self._open.popitem(last=False)
            rows, characters = self._sizes.pop(call_id)
            self._rows -= rows
            self._characters -= characters
            self._closed.add(call_id)
            yield conversation

    def rest(self) -> list[Conversation]:
        return sorted(self._open.values(), key=lambda conversation: conversation.line)
