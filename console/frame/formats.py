"""How pages write times, numbers and data. What is unknown is a dash, never a zero."""

import json
import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import wraps
from hashlib import sha256
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

UNKNOWN = "–"


def anchor(kind: str, name: object) -> str:
    """An element's id for a thing that a platform has named, in whatever characters."""
    text = str(name)
    is_plain = re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text)
    return f"{kind}-{text if is_plain else sha256(text.encode(errors='replace')).hexdigest()[:16]}"


def _or_unknown(write: Callable[..., str]) -> Callable[..., str]:
    @wraps(write)
    def written(value: Any, *options: Any, **named: Any) -> str:
        return UNKNOWN if value is None else write(value, *options, **named)

    return written


def _day(day: date) -> str:
    return f"{day.day} {day:%b}" + ("" if day.year == datetime.now(UTC).year else f" {day.year}")


def _time(write: Callable[[datetime], str]) -> Callable[[Context, datetime | float | None], str]:
    @pass_context
    def written(context: Context, moment: datetime | float | None) -> str:
        if moment is None:
            return UNKNOWN
        try:
            exact = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
            local = exact.astimezone(context["page"].zone)
        except (OverflowError, OSError, ValueError):
            return UNKNOWN
        return Markup('<time datetime="{}" title="{}">{}</time>').format(
            local.isoformat(timespec="seconds"), f"{local:%Y-%m-%d %H:%M:%S %Z}", write(local)
        )

    return written


def _money(dollars: float) -> str:
    if 0 < dollars < 0.0001:
        return "<$0.0001"
    return f"${dollars:,.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours:,} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def _counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


FILTERS: dict[str, Callable[..., str]] = {
    "when": _time(lambda local: f"{_day(local)}, {local:%H:%M}"),
    "clock": _time(lambda local: f"{local:%H:%M:%S}"),
    "day": _or_unknown(_day),
    "number": _or_unknown(lambda value, places=0: f"{value:,.{places}f}"),
    "signed": _or_unknown(lambda value, places=2: f"{value:+z,.{places}f}".replace("-", "−")),
    "score": _or_unknown(lambda value: f"{value:.2f}"),
    "percent": _or_unknown(lambda share, places=0: f"{share:.{places}%}"),
    "money": _or_unknown(_money),
    "duration": _or_unknown(_duration),
    "milliseconds": _or_unknown(lambda value: f"{value:,.0f} ms"),
    "counted": _counted,
    "as_json": lambda value, indent=2: json.dumps(value, indent=indent, ensure_ascii=False, default=str),
}
