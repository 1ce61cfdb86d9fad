"""Times, dates and amounts, each with every reading that its wording allows."""

from typing import Literal

from msgspec import Struct

Kind = Literal["time", "date", "amount"]
KINDS: tuple[Kind, ...] = ("time", "date", "amount")

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MINUTES_A_DAY = 24 * 60


class Day(Struct, frozen=True, kw_only=True):
    """As much of a date as was given. `ahead` counts days from today."""

    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    ahead: int | None = None
    ordinal: int | None = None


class Value(Struct, kw_only=True):
    """`numbers` are minutes after midnight, or sums of money. The likeliest reading comes first.

    `topic` says what the value is of, where it is not simply the time, date or price of the thing itself.
    An `aside` asserts nothing about the record: it is a question, a limit, a refusal or bookkeeping.
    A `stray` value stands in a `clause` that may be about anything: "breakfast is at seven".
    `zone` holds the possible offsets from UTC, in minutes.
    """

    kind: Kind
    numbers: tuple[float, ...] = ()
    days: tuple[Day, ...] = ()
    currency: str | None = None
    zone: tuple[int, ...] = ()
    month: int | None = None
    topic: str | None = None
    aside: bool = False
    stray: bool = False
    clause: str = ""
    rough: bool = False
    maybe_former: bool = False
    start: int = 0
    end: int = 0


def write_time(minutes: float) -> str:
    hour, minute = divmod(int(minutes) % MINUTES_A_DAY, 60)
    return f"{hour % 12 or 12}:{minute:02} {'AM' if hour < 12 else 'PM'}"


def write_day(day: Day) -> str:
    if day.ahead is not None:
        return ("today", "tomorrow", "the day after tomorrow")[day.ahead]
    parts = [] if day.weekday is None else [WEEKDAYS[day.weekday].title()]
    if day.day is not None:
        parts.append(
            f"{MONTHS[day.month - 1].title()} {day.day}" if day.month else f"day {day.day} of the month"
        )
    return ", ".join(parts)


def write_amount(amount: float, currency: str | None) -> str:
    digits = f"{amount:.2f}".removesuffix(".00")
    if currency is None:
        return digits
    return f"${digits}" if currency == "$" else f"{digits} {currency}"


def write_value(value: Value) -> str:
    """Only numbers and words of our own, whatever the value was read from."""
    if value.kind == "date":
        return " or ".join(write_day(day) for day in value.days)
    if value.kind == "amount":
        return write_amount(value.numbers[0], value.currency)
    written = write_time(value.numbers[0])
    if len(value.numbers) > 1:
        return written[:-3]
    return f"{written} UTC" if value.zone == (0,) else written
