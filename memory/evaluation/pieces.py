"""A prompt in little room: the call's own messages by their places, and only the others in full."""

from collections.abc import Iterator, Sequence
from typing import Any

from memory.prompt import Message

# The first and last place of a run of the call's messages, or a message that memory wrote or cut.
Piece = tuple[int, int] | dict[str, Any]


def pieces_of(sent: Sequence[Message], messages: Sequence[Message]) -> list[Piece]:
    """A prompt shares the objects of the messages that it leaves unchanged."""
    places = {id(message): place for place, message in enumerate(messages)}
    pieces: list[Piece] = []
    for message in sent:
        place = places.get(id(message))
        if place is None:
            pieces.append(dict(message))
        elif pieces and isinstance(run := pieces[-1], tuple) and run[1] == place - 1:
            pieces[-1] = run[0], place
        else:
            pieces.append((place, place))
    return pieces


def unpacked(pieces: Sequence[Piece], messages: Sequence[Message]) -> Iterator[tuple[int | None, Message]]:
    """Each message of the prompt, with its place in the call if it has one."""
    for piece in pieces:
        if isinstance(piece, dict):
            yield None, piece
        else:
            yield from ((place, messages[place]) for place in range(piece[0], piece[1] + 1))
