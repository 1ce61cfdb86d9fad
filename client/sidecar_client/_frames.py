"""A host's message as JSON text, without its audio."""

import dataclasses
import json
import re
from datetime import date, time
from enum import Enum
from json.encoder import encode_basestring_ascii
from typing import Any

_AUDIO_TYPES = (
    "audio",
    "input_audio_buffer.append",
    "response.audio.delta",
    "response.backchannel.audio.delta",
    "response.output_audio.delta",
)
_MEDIA_FIELDS = (
    "audio_base_64",
    "audio_data",
    "inlineData",
    "inline_data",
    "mediaChunks",
    "media_chunks",
    "user_audio_chunk",
)
# These names also stand for settings, and for whatever a tool means by them.
_MAYBE_MEDIA_FIELDS = ("audio", "media", "video")
_SHORTEST_CLIP = 64
_BINARY = (bytes, bytearray, memoryview)

# Most frames of a call are audio, and say so in their first field: those need no decoding.
_OPENS_AS_AUDIO = re.compile(
    r'\s*\{\s*(?:"event_id"\s*:\s*"[\w-]*"\s*,\s*)?'
    rf'(?:"type"\s*:\s*"(?:{"|".join(map(re.escape, _AUDIO_TYPES))})"'
    r'|"event"\s*:\s*"media"|"user_audio_chunk")'
)
_GEMINI_CLIP_OPENS = re.compile(
    r'\s*\{\s*(?:"serverContent"[\s:{]*"modelTurn"[\s:{]*"parts"[\s:\[{]*"inlineData"'
    r'|"realtime_?[Ii]nput"[\s:{]*"audio")'
    r'[\s:{]*(?:"mime_?[Tt]ype"[\s:]*"[^"]*"[\s,]*)?"data"[\s:]*"'
)
_GEMINI_CLIP_CLOSES = re.compile(r'"(?:[\s,]*"mime_?[Tt]ype"[\s:]*"[^"]*")?[\s}\]]*\Z')
_MAY_HOLD_AUDIO = re.compile(r'audio(?:"|\.delta|_buffer\.append|_base|_data|_chunk)')
_OPENS_AS_JSON = re.compile(r"\s{0,64}[{\[]")
_BYTES_OPEN_AS_JSON = re.compile(rb'\s{0,64}\{\s{0,64}"')


def encode(message: object) -> str | None:
    """None if there is nothing to supervise in it. Raises if it cannot be written as JSON."""
    if isinstance(message, _BINARY):
        message = _text_in(message)
    was_text = isinstance(message, str)
    if isinstance(message, str):
        if _OPENS_AS_AUDIO.match(message) or _is_gemini_clip(message) or not _OPENS_AS_JSON.match(message):
            return None
        if not _may_hold_media(message):
            # Quoted, so that text which is not JSON cannot spoil the frame around it.
            return encode_basestring_ascii(message)
        message = json.loads(message, strict=False)
    elif getattr(message, "type", None) in _AUDIO_TYPES:
        return None
    elif hasattr(message, "model_dump"):
        message = _plain(message)
    if message is None or _is_audio(message):
        return None
    if not was_text and not _may_hold_media(text := _to_json(message)):
        return text
    kept = _without_media(message)
    return None if kept is _NOTHING else _to_json(kept)


def _is_gemini_clip(text: str) -> bool:
    """Gemini's audio has no type, and may share its frame with words, so both ends are checked."""
    opening = _GEMINI_CLIP_OPENS.match(text)
    end = text.find('"', opening.end()) if opening else -1
    return end >= 0 and _GEMINI_CLIP_CLOSES.match(text, end) is not None


def _may_hold_media(text: str) -> bool:
    if '"inline' in text or '"media' in text or '"video' in text:
        return True
    return "audio" in text and _MAY_HOLD_AUDIO.search(text) is not None


def _text_in(data: bytes | bytearray | memoryview) -> str | None:
    """Gemini, and some SDKs, hand over JSON as bytes. Any other bytes are audio."""
    if not _BYTES_OPEN_AS_JSON.match(data):
        return None
    try:
        text = str(data, "utf-8")
    except UnicodeDecodeError:
        return None
    return text if text.rstrip().endswith("}") else None


def _is_audio(message: object) -> bool:
    return isinstance(message, dict) and (
        message.get("type") in _AUDIO_TYPES or message.get("event") == "media"
    )


_NOTHING = object()


def _without_media(value: Any) -> Any:
    """`_NOTHING` where media was all that the value held."""
    kept: Any
    if isinstance(value, dict):
        fields = ((name, _without_media(item)) for name, item in value.items() if not _is_media(name, item))
        kept = {name: item for name, item in fields if item is not _NOTHING}
    elif isinstance(value, list):
        kept = [item for item in map(_without_media, value) if item is not _NOTHING]
    else:
        return value
    return _NOTHING if value and not kept else kept


def _is_media(name: object, value: object) -> bool:
    if name not in _MAYBE_MEDIA_FIELDS:
        return name in _MEDIA_FIELDS
    if isinstance(value, dict):
        return "data" in value and ("mimeType" in value or "mime_type" in value)
    return isinstance(value, str) and len(value) >= _SHORTEST_CLIP and " " not in value and ":" not in value


def _plain(value: Any) -> Any:
    if isinstance(value, _BINARY):
        return None
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True, exclude_none=True, warnings=False)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, set | frozenset):
        return list(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


_to_json = json.JSONEncoder(separators=(",", ":"), default=_plain, skipkeys=True).encode
