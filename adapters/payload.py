"""Reading untrusted JSON. A field of the wrong type counts as absent, so no shape can crash a parser."""

import json
import math
import re
from datetime import UTC, datetime
from typing import Any

import msgspec

from adapters.base import Malformed

MAX_NESTING = 64
MAX_ID_LENGTH = 256

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LAST_EPOCH_SECOND = 32_503_680_000  # The year 3000.


def decode_json(data: bytes | str) -> Any:
    """Decode JSON into values that Postgres can store: NUL is dropped and a lone surrogate replaced."""
    try:
        if isinstance(data, str):
            data = data.encode("utf-8", "surrogatepass")
        value, is_clean = _decode(data)
    except RecursionError:
        raise Malformed(f"the JSON is nested more than {MAX_NESTING} levels deep") from None
    if data.count(b"{") + data.count(b"[") > MAX_NESTING:
        _check_nesting(value)
    return value if is_clean else _storable(value)


def _decode(data: bytes) -> tuple[Any, bool]:
    try:
        return msgspec.json.decode(data), b"\\u0000" not in data
    except (msgspec.DecodeError, UnicodeDecodeError):
        pass
    # The standard parser is slower, but takes lone surrogates, a byte-order mark and raw control characters.
    try:
        return json.loads(data, strict=False, parse_constant=lambda name: None), False
    except UnicodeDecodeError as error:
        raise Malformed(f"the text is not UTF-8 (byte {error.start})") from None
    except ValueError as error:
        raise Malformed(f"invalid JSON: {error}") from None


def _check_nesting(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise Malformed(f"the JSON is nested more than {MAX_NESTING} levels deep")


def storable_text(value: str) -> str:
    return _UNSTORABLE.sub(lambda found: "" if found[0] == "\x00" else "\ufffd", value)


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return storable_text(value)
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, dict):
        return {storable_text(key): _storable(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def field(value: Any, *path: str) -> Any:
    return _at(value, path)


def _at(value: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def mapping(value: Any, *path: str) -> dict[str, Any]:
    found = _at(value, path)
    return found if isinstance(found, dict) else {}


def items(value: Any, *path: str) -> list[Any]:
    found = _at(value, path)
    return found if isinstance(found, list) else []


def text(value: Any, *path: str) -> str | None:
    found = _at(value, path)
    return found if isinstance(found, str) else None


def number(value: Any, *path: str) -> float | None:
    found = _at(value, path)
    return float(found) if type(found) in (int, float) and abs(found) < 1e18 else None


def identifier(value: Any, *path: str) -> str | None:
    found = _at(value, path)
    if isinstance(found, bool) or not isinstance(found, str | int) or found == "":
        return None
    if len(str(found)) > MAX_ID_LENGTH:
        raise Malformed(f"{'.'.join(path) or 'an id'} is longer than {MAX_ID_LENGTH} characters")
    return str(found)


def required_text(value: Any, *path: str) -> str:
    found = text(value, *path)
    if found is None:
        raise Malformed(f"{'.'.join(path)} must be a string")
    return found


def plausible_time(seconds: float | None) -> float | None:
    return seconds if seconds is not None and 0 <= seconds < _LAST_EPOCH_SECOND else None


def epoch_ms(value: Any, *path: str) -> float | None:
    found = number(value, *path)
    return None if found is None else plausible_time(found / 1000)


def iso_time(value: Any, *path: str) -> float | None:
    """Epoch seconds of an ISO 8601 time. One without a zone is read as UTC."""
    try:
        moment = datetime.fromisoformat(text(value, *path) or "")
        return plausible_time((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
    except (ValueError, OverflowError):
        return None


def tool_arguments(value: Any) -> Any:
    """Arguments come as an object or as JSON in a string. Text that is not JSON is kept as it is."""
    if not isinstance(value, str):
        return value
    try:
        return decode_json(value) if value.strip() else None
    except Malformed:
        return value
