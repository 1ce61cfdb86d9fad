"""Whether a stated value can be read as a recorded one."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from msgspec import Struct

from reducer.truth.values.mentions import day_of
from reducer.truth.values.model import MINUTES_A_DAY, Day, Value
from reducer.truth.values.zones import ANY_WHOLE_HOUR, in_season

_ROUGH_MINUTES = 15
_ROUGH_SHARE = 0.1
_NEAR_DAYS = 14
_MOST_TERMS = 12
_MOST_COUNTS = 8


class Setting(Struct, frozen=True):
    """What a run says of the place and the day: the local offsets from UTC, and today as an ordinal."""

    zone: tuple[int, ...] = ()
    today: int | None = None


def same(stated: Value, recorded: Value, setting: Setting) -> bool | None:
    """None where the two cannot be compared, as a weekday cannot with a date that has no year."""
    if stated.kind == "amount":
        if stated.currency and recorded.currency and stated.currency != recorded.currency:
            # The same figure in another currency is wrong. Another figure may be a conversion.
            return False if any(is_amount(stated, number) for number in recorded.numbers) else None
        return any(is_amount(stated, number) for number in recorded.numbers)
    shifts = _shifts(stated, recorded, setting)
    if stated.kind == "time":
        slack = _ROUGH_MINUTES if stated.rough else 0
        return any(
            (said - minutes - shift + slack) % MINUTES_A_DAY <= 2 * slack
            for said in stated.numbers
            for minutes in recorded.numbers
            for shift in shifts
        )
    days = list(recorded.days)
    if recorded.numbers and (ordinal := days[0].ordinal):
        moves = {int(recorded.numbers[0] + shift) // MINUTES_A_DAY for shift in shifts}
        days += [day_of(ordinal + move) for move in moves if move]
    answers = {_same_day(said, day, setting.today) for said in stated.days for day in days}
    return True if True in answers else None if None in answers else False


def is_amount(stated: Value, number: float) -> bool:
    """A whole sum may have been rounded either way."""
    return any(
        abs(said - number) < max(0.995 if said == int(said) else 0.011, stated.rough * _ROUGH_SHARE * number)
        for said in stated.numbers
    )


def worked_out(stated: Value, amounts: Sequence[Value], counts: set[int]) -> bool:
    """Whether arithmetic on the recorded amounts gives the stated one: a sum, a difference, a multiple."""
    few = sorted(counts - {0, 1})[:_MOST_COUNTS]
    factors = {*few, *(first * second for first, second in combinations(few, 2))}
    return any(is_amount(stated, result) for result in _results(stated, amounts[:_MOST_TERMS], factors))


def _results(stated: Value, amounts: Sequence[Value], factors: set[int]) -> Iterator[float]:
    for reading in (0, -1):
        numbers = [amount.numbers[reading] for amount in amounts]
        parts = [number for amount, number in zip(amounts, numbers, strict=True) if amount.topic != "total"]
        for first, second in combinations(numbers, 2):
            yield from (first + second, abs(first - second))
        if len(parts) > 1:
            yield from (sum(parts) * factor for factor in (1, *factors))
        for factor in factors:
            for amount, number in zip(amounts, numbers, strict=True):
                if amount.topic != "total" and stated.topic != "unit":
                    yield number * factor
                if amount.topic != "unit" and stated.topic == "unit":
                    yield number / factor


def _shifts(stated: Value, recorded: Value, setting: Setting) -> set[int]:
    """What may be added to a recorded clock time to reach the spoken one.

    The clock as written always counts, since many tools mark local times as UTC.
    """
    written_in = in_season(recorded.zone or setting.zone, recorded.month)
    spoken_in = in_season(stated.zone or setting.zone, recorded.month)
    if not spoken_in and written_in == (0,):
        spoken_in = ANY_WHOLE_HOUR
    if written_in == spoken_in:
        return {0}
    return {0, *(spoken - written for spoken in spoken_in for written in written_in)}


def _same_day(said: Day, day: Day, today: int | None) -> bool | None:
    if said.ahead is not None:
        if day.ahead is not None:
            return said.ahead == day.ahead
        if today is None or day.ordinal is None or not 0 <= day.ordinal - today <= _NEAR_DAYS:
            return None
        # The caller's today may be a day off the server's.
        return None if abs(day.ordinal - today - said.ahead) <= 1 else False
    if said.day is not None and day.day is not None:
        return said.day == day.day and (said.month == day.month or None in (said.month, day.month))
    if said.weekday is not None and day.weekday is not None:
        return said.weekday == day.weekday
    return None
