"""Events as stored: a stable type name, a version, JSON data, and a key that makes a repeat harmless."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from reducer import events
from reducer.events import AnyEvent, Event

Upcaster = Callable[[dict[str, Any]], dict[str, Any]]

# For each type, the steps that take stored data from version 1 to the current one. To change an event's
# fields, append a step: stored rows are never rewritten.
UPCASTERS: dict[str, tuple[Upcaster, ...]] = {}

_TYPES: dict[str, type[Event]] = {kind.__struct_config__.tag: kind for kind in get_args(AnyEvent)}


class UnreadableEvent(Exception):
    """The log was written by a newer release."""


def type_name(event: Event) -> str:
    return str(event.__struct_config__.tag)


def current_version(name: str) -> int:
    return len(UPCASTERS.get(name, ())) + 1


def restore(name: str, version: int, data: dict[str, Any]) -> Event:
    if name not in _TYPES or version > current_version(name):
        raise UnreadableEvent(f"event {name} version {version} was written by a newer release; upgrade")
    for upcast in UPCASTERS.get(name, ())[version - 1 :]:
        data = upcast(data)
    return msgspec.convert(data, _TYPES[name])


def idempotency_key(event: Event) -> str | None:
    """Two events of one call with the same key are one event. None where a repeat may be real."""
    match event:
        case events.WhisperIssued():
            return f"whisper:{event.whisper_id}"
        case events.Speech(turn_id=None, at=None) | events.Speaking(at=None):
            return None
        case events.Interrupted(turn_id=None, at=None):
            return None
        case (
            events.CallStarted()
            | events.CallEnded()
            | events.Speech()
            | events.Speaking()
            | events.Interrupted()
            | events.ToolCalled()
            | events.ToolReturned()
            | events.RecordingAvailable()
            | events.PlatformError()
            | events.Unrecognised()
            | events.WhisperUpdated()
        ):
            content = msgspec.json.encode(replace(event, seen_at=0.0), order="sorted")
            return blake2b(content, digest_size=12).hexdigest()
    return None
