"""Times as files write them, in seconds. None where the text is not a time or its unit is in doubt."""

import re
from typing import Any

from adapters.payload import iso_time, number, plausible_time

_GROUPED = re.compile(r"\d{1,3}(?:[,.' \xa0\u202f]\d{3})+")
_DECIMAL = re.compile(r"\d{1,18}(?:[.,]\d{1,18})?")
_CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,3}):(\d\d(?:[.,]\d{1,9})?)")
# 10/06/2026 is left out, since the day may come first or second.
_YEAR_FIRST = re.compile(r"^(\d{4})/(\d\d)/(\d\d)")
_DOTTED = re.compile(r"^(\d\d)\.(\d\d)\.(\d{4})")
_LONGEST = 40
_EPOCH_SECONDS_FROM = 1e9
_EPOCH_MILLISECONDS_FROM = 1e12


def milliseconds(value: Any) -> float | None:
    if value is None:
        return None
    if isinstance(value, str):
        value = value[:_LONGEST].strip().removesuffix("ms").rstrip()
        count = float(re.sub(r"\D", "", value)) if _GROUPED.fullmatch(value) else decimal(value)
    else:
        count = number(value)
    return None if count is None else plausible_time(count / 1000)


def seconds(text: str) -> float | None:
    return plausible_time(decimal(text))


def moment(text: str) -> float | None:
    """A time in a column that names no unit. A small number could be seconds or milliseconds."""
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    count = decimal(text)
    if count is None:
        return iso_time(_DOTTED.sub(r"\3-\2-\1", _YEAR_FIRST.sub(r"\1-\2-\3", text[:_LONGEST])))
    if count < _EPOCH_SECONDS_FROM:
        return None
    return plausible_time(count / 1000 if count >= _EPOCH_MILLISECONDS_FROM else count)


def decimal(text: str) -> float | None:
    return float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None
