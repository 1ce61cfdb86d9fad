"""The agent's speech. It is written in pieces, spoken later, and cut short with no message that says so.

Claims are read from what is written. Cartesia's report of what was spoken may lack spaces, so it is only
counted, in letters, to tell where an interrupted reply stopped.
"""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from adapters.model_socket import continued
from reducer.events import CursorMoved, Event, Interrupted, Speech, SpeechWithdrawn
from reducer.records import Turn
from reducer.state import CallState

_PLAYBACK = "playback"
_MOST_QUEUED = 8


class _Playback(Struct, frozen=True, omit_defaults=True):
    """`queued` turns are not yet known to be spoken. The caller cut in on the first `talked_over`."""

    writing: str | None = None
    queued: tuple[str, ...] = ()
    letters_spoken: int = 0
    playing: bool = False
    talked_over: int = 0


def written(piece: str, state: CallState) -> list[Event]:
    playback = _playback(state)
    if (turn := state.turns.get(playback.writing or "")) is not None:
        return [Speech(role="agent", text=continued(turn.text, piece), turn_id=turn.id, final=False)]
    if not piece.strip():
        return []
    turn_id = f"agent:{state.seq}"
    queued = (*playback.queued[1 - _MOST_QUEUED :], turn_id)
    return [
        Speech(role="agent", text=piece.lstrip(), turn_id=turn_id, final=False),
        *_moved(state, replace(playback, writing=turn_id, queued=queued)),
    ]


def finished(state: CallState) -> list[Event]:
    playback = _playback(state)
    if (turn := state.turns.get(playback.writing or "")) is None:
        return []
    return [_final(turn, turn.text), *_moved(state, replace(playback, writing=None))]


def playback_began(state: CallState) -> list[Event]:
    return _moved(state, replace(_playback(state), playing=True))


def spoken(words: str, state: CallState) -> list[Event]:
    playback = _playback(state)
    return _moved(state, replace(playback, letters_spoken=playback.letters_spoken + _letters(words)))


def caller_began(state: CallState) -> list[Event]:
    """The SDK cancels the reply that it is writing."""
    playback = _playback(state)
    turn = state.turns.get(playback.writing or "")
    after = replace(playback, writing=None, talked_over=len(playback.queued))
    return [
        *([_final(turn, turn.text)] if turn else []),
        *_moved(state, after if playback.playing else _Playback()),
    ]


def playback_ended(more_words: str, state: CallState) -> list[Event]:
    playback = _playback(state)
    heard = playback.letters_spoken + _letters(more_words)
    turns = [state.turns[turn_id] for turn_id in playback.queued if turn_id in state.turns]
    if playback.talked_over:
        rest = _Playback(writing=playback.writing, queued=playback.queued[playback.talked_over :])
        return [*_cut(turns[: playback.talked_over], heard), *_moved(state, rest)]
    # A pause for a tool ends the playback too, with more of the reply still to come.
    while turns and turns[0].final and heard > 0:
        heard = max(0, heard - _letters(turns.pop(0).text))
    queued = tuple(turn.id for turn in turns)
    rest = _Playback(writing=playback.writing, queued=queued, letters_spoken=heard if queued else 0)
    return _moved(state, rest)


def _cut(turns: list[Turn], heard: int) -> list[Event]:
    # Nothing can be counted where Cartesia reported no words, or where a mask stands for some.
    if not heard or any("[" in turn.text for turn in turns):
        return [Interrupted(turn_id=turn.id) for turn in turns[-1:]]
    events: list[Event] = []
    for turn in turns:
        if heard <= 0:
            events.append(SpeechWithdrawn(turn_id=turn.id))
        elif heard < _letters(turn.text):
            events.append(_final(turn, _opening(turn.text, heard), interrupted=True))
        heard -= _letters(turn.text)
    return events


def _opening(text: str, letters: int) -> str:
    """The words that hold the first so many letters. A script without spaces is cut at the letter."""
    end = [index for index, character in enumerate(text) if character.isalnum()][letters - 1] + 1
    while end < len(text) and text[end].isascii() and not text[end].isspace():
        end += 1
    return text[:end]


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _final(turn: Turn, text: str, *, interrupted: bool = False) -> Speech:
    return Speech(role="agent", text=text.strip(), turn_id=turn.id, interrupted=interrupted)


def _playback(state: CallState) -> _Playback:
    return msgspec.convert(state.cursor.get(_PLAYBACK, {}), _Playback)


def _moved(state: CallState, playback: _Playback) -> list[Event]:
    if playback == _playback(state):
        return []
    return [CursorMoved(name=_PLAYBACK, value=msgspec.json.decode(msgspec.json.encode(playback)))]
