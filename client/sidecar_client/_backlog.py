"""The frames that the server has yet to acknowledge. Shared by the host's threads and the link's."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

LARGEST_FRAME_BYTES = 4 * 2**20
_MOST_IN_FLIGHT = 128
_GAP = '"gap":true'


@dataclass(slots=True)
class Entry:
    seq: int
    frame: str
    queued_at: float
    is_gap: bool


class Backlog:
    def __init__(self, most_bytes: int) -> None:
        self.dropped = 0
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._entries: deque[Entry] = deque()
        self._bytes = 0
        self._seq = 0
        self._in_flight = 0
        self._waiters: list[tuple[int, Callable[[], None]]] = []
        # The server stores equal bytes once. This keeps another link's equal frame from passing for a resend.
        self._stream = secrets.token_hex(8)

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, fields: str) -> int | None:
        """The frame's number, or None if there was no room for it."""
        with self._lock:
            if len(fields) <= min(LARGEST_FRAME_BYTES, self._most_bytes - self._bytes):
                return self._append(fields)
        self.lose()
        return None

    def lose(self) -> None:
        """Record that a frame is missing, so that the server accuses nobody on what it has not seen."""
        with self._lock:
            self.dropped += 1
            if not (self._entries and self._entries[-1].is_gap):
                self._append(_GAP)

    def unsent(self) -> list[str]:
        with self._lock:
            frames = [entry.frame for entry in islice(self._entries, self._in_flight, _MOST_IN_FLIGHT)]
            self._in_flight += len(frames)
        return frames

    def has_unsent(self) -> bool:
        return self._in_flight < min(len(self._entries), _MOST_IN_FLIGHT)

    def is_catching_up(self) -> bool:
        """Whether more is held than may be in flight, so that each acknowledgement makes room."""
        return len(self._entries) >= _MOST_IN_FLIGHT

    def rewind(self) -> None:
        with self._lock:
            self._in_flight = 0

    def give_up_largest(self) -> None:
        """A frame was too large for something on the way. A gap takes its place."""
        with self._lock:
            sent = list(islice(self._entries, self._in_flight))
            if sent:
                index, entry = max(enumerate(sent), key=lambda found: len(found[1].frame))
                self._entries[index] = gap = self._entry(entry.seq, _GAP)
                self._bytes += len(gap.frame) - len(entry.frame)
                self.dropped += 1

    def acknowledge(self, seq: int, *, refused: bool) -> None:
        last = None
        with self._lock:
            while self._in_flight and self._entries[0].seq <= seq:
                last = self._entries.popleft()
                self._bytes -= len(last.frame)
                self._in_flight -= 1
        if refused and last is not None and not last.is_gap:
            self.lose()
        if self._waiters:
            self.release(seq)

    def when_acknowledged(self, seq: int, callback: Callable[[], None]) -> bool:
        """False, and no callback, if it already is."""
        with self._lock:
            if not self.holds(seq):
                return False
            self._waiters.append((seq, callback))
        return True

    def holds(self, seq: int) -> bool:
        return (oldest := self._oldest()) is not None and oldest.seq <= seq

    def release(self, up_to: float = float("inf")) -> None:
        with self._lock:
            due = [callback for seq, callback in self._waiters if seq <= up_to]
            self._waiters = [waiter for waiter in self._waiters if waiter[0] > up_to]
        for callback in due:
            callback()

    def seconds_behind(self) -> float:
        return 0.0 if (oldest := self._oldest()) is None else time.monotonic() - oldest.queued_at

    def clear(self) -> None:
        with self._lock:
            self.dropped += sum(not entry.is_gap for entry in self._entries)
            self._entries.clear()
            self._bytes = self._in_flight = 0

    def _oldest(self) -> Entry | None:
        try:
            return self._entries[0]
        except IndexError:
            return None

    def _append(self, fields: str) -> int:
        self._seq += 1
        entry = self._entry(self._seq, fields)
        self._entries.append(entry)
        self._bytes += len(entry.frame)
        return entry.seq

    def _entry(self, seq: int, fields: str) -> Entry:
        frame = f'{{"seq":{seq},"stream":"{self._stream}",{fields}}}'
        return Entry(seq, frame, time.monotonic(), fields is _GAP)
