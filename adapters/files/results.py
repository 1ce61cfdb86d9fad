"""What reading a file gives, and the limits on what it takes."""

from hashlib import blake2b

import msgspec
from msgspec import Struct

from reducer.config import Sight
from reducer.events import CallEnded, Event

MAX_RECORD_CHARACTERS = 16_000_000
MAX_ROW_CHARACTERS = 1_000_000
MAX_MESSAGES = 20_000
MAX_BAD_LINES_IN_A_ROW = 1_000
# Logs that repeat a long prompt reach about 200 to 1, and gzip itself stops near 1,000.
MAX_GZIP_RATIO = 500


class FileCall(Struct, frozen=True, kw_only=True):
    """One finished call. `digest` covers its events alone, so saving the file another way keeps it."""

    id: str
    digest: str
    events: list[Event]
    sight: Sight
    format: str
    file: str
    line: int


class Problem(Struct, frozen=True):
    """Input that could not be read. `line` counts from 1, and is None where the whole file is meant."""

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.cause}"


def file_call(
    call_id: str | None, events: list[Event], sight: Sight, *, format: str, file: str, line: int
) -> FileCall:
    """A call with no id of its own is named after its content."""
    if not events or not isinstance(events[-1], CallEnded):
        ends: list[Event] = [event for event in events if isinstance(event, CallEnded)]
        events = [event for event in events if not isinstance(event, CallEnded)] + (ends or [CallEnded()])
    digest = blake2b(msgspec.json.encode(events, order="deterministic"), digest_size=16).hexdigest()
    return FileCall(
        id=call_id or f"call-{digest[:16]}",
        digest=digest,
        events=events,
        sight=sight,
        format=format,
        file=file,
        line=line,
    )


def shown(value: object) -> str:
    """A value from the file, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else f"{text[:40]}…")
