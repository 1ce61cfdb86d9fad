"""Where utterances begin and end in a microphone's stream, by loudness above the room's own."""

import io
import wave
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

SAMPLE_RATE = 16_000

_FRAME_BYTES = 640
_FRAMES_PER_SECOND = 50
_ONSET_WINDOW = 12
_ONSET_FRAMES = 7
_LEAD_IN_FRAMES = 25
_CLOSING_FRAMES = 35
_LONGEST_FRAMES = 30 * _FRAMES_PER_SECOND
_ROOM_FRAMES = 3 * _FRAMES_PER_SECOND
# Root mean square of 16-bit samples: about 44 dB under full scale.
_QUIETEST_VOICE = 200.0
_ABOVE_THE_ROOM = 3.0


@dataclass(frozen=True)
class Onset:
    """Someone has begun to speak."""


@dataclass(frozen=True)
class Utterance:
    wav: bytes


class Listener:
    """Takes 16-bit little-endian mono samples, in pieces of any size."""

    def __init__(self) -> None:
        self._rest = b""
        self._levels: deque[float] = deque(maxlen=_ROOM_FRAMES)
        self._lead_in: deque[bytes] = deque(maxlen=_LEAD_IN_FRAMES)
        self._voiced: deque[bool] = deque(maxlen=_ONSET_WINDOW)
        self._frames: list[bytes] = []
        self._quiet_frames = 0

    @property
    def is_hearing(self) -> bool:
        return bool(self._frames)

    def feed(self, samples: bytes) -> Iterator[Onset | Utterance]:
        data = self._rest + samples
        whole = len(data) - len(data) % _FRAME_BYTES
        self._rest = data[whole:]
        for start in range(0, whole, _FRAME_BYTES):
            if found := self._take(data[start : start + _FRAME_BYTES]):
                yield found

    def _take(self, frame: bytes) -> Onset | Utterance | None:
        is_voiced = self._is_voiced(frame)
        if not self._frames:
            self._lead_in.append(frame)
            self._voiced.append(is_voiced)
            if sum(self._voiced) < _ONSET_FRAMES:
                return None
            self._frames, self._quiet_frames = list(self._lead_in), 0
            self._lead_in.clear()
            self._voiced.clear()
            return Onset()
        self._frames.append(frame)
        self._quiet_frames = 0 if is_voiced else self._quiet_frames + 1
        if self._quiet_frames < _CLOSING_FRAMES and len(self._frames) < _LONGEST_FRAMES:
            return None
        frames, self._frames = self._frames, []
        return Utterance(_wav(b"".join(frames)))

    def _is_voiced(self, frame: bytes) -> bool:
        level = float(np.frombuffer(frame, "<i2").std())
        self._levels.append(level)
        # Speech has dips and a fan has none, so the quietest recent frame is the room.
        return level > max(_QUIETEST_VOICE, _ABOVE_THE_ROOM * min(self._levels))


def _wav(samples: bytes) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes(samples)
    return file.getvalue()
