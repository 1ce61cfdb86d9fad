"""One step of one call: the events to append, the Σ that they give, and the rows that go with them."""

from collections.abc import Set
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from control_plane.log.ref import CallRef
from reducer.codec import current_version, idempotency_key, type_name
from reducer.events import Event
from reducer.fold import fold
from reducer.state import CallState


class EventRow(Struct):
    seq: int
    type: str
    version: int
    key: str | None
    input_key: str | None
    data: Raw


class RawInput(Struct):
    """`pieces` are the parts of `body` that later inputs may refer to, by digest."""

    after_seq: int
    digest: str
    channel: str
    direction: str
    body: Any
    pieces: dict[str, Any]


class Claim(Struct):
    """The sole right to send a whisper, and how long its sender has to record the outcome."""

    whisper_id: str
    seconds: float


class Change:
    """Built from a Σ that may prove out of date, and then built again, so building it must do no I/O."""

    def __init__(
        self, call: CallRef, state: CallState, now: float, keys: Set[str], stored_pieces: Set[str]
    ) -> None:
        self.call = call
        self.before = state
        self.state = state
        self.now = now
        self.stored_pieces = stored_pieces
        self.events: list[Event] = []
        self.rows: list[EventRow] = []
        self.new_keys: set[str] = set()
        self.raw: RawInput | None = None
        self.work: set[str] = set()
        self.claim: Claim | None = None
        self._keys = keys
        self._input_key: str | None = None

    @property
    def is_empty(self) -> bool:
        return not self.rows and self.raw is None

    def is_new_input(self, input_key: str) -> bool:
        """Whether the sender's own id for a delivery is unseen. It is stored with the next event."""
        if input_key in self._keys:
            return False
        self._input_key = input_key
        return True

    def add(self, event: Event) -> bool:
        """Append and fold an event, unless the log already has it."""
        key = idempotency_key(event)
        if key is not None and (key in self._keys or key in self.new_keys):
            return False
        data = msgspec.json.encode(replace(event, seen_at=self.now))
        # Folding what a replay will read makes the two equal by construction.
        event = msgspec.json.decode(data, type=type(event))
        self.state = fold(self.state, event)
        self.events.append(event)
        name = type_name(event)
        self.rows.append(
            EventRow(self.state.seq, name, current_version(name), key, self._input_key, Raw(data))
        )
        self.new_keys.update(each for each in (key, self._input_key) if each is not None)
        self._input_key = None
        return True
