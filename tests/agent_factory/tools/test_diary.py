from datetime import UTC, date, datetime, timedelta

import pytest

from agent_factory.tools.diary import Diary
from agent_factory.tools.results import Declined

NOW = datetime(2030, 3, 4, 15, 10, tzinfo=UTC)  # A Monday, 10:10 in New York.
SPRING, AUTUMN = date(2030, 3, 10), date(2030, 11, 3)
DIARY = Diary(
    timezone="America/New_York",
    hours={"mon": ["09:00-12:00", "13:00-14:00", "14:00-15:00"], "sun": "00:00-04:00"},
    closures=[{"first": "2030-03-17", "last": "2030-03-18"}, {"first": "2030-03-25", "hours": "09:00-11:00"}],
    step_minutes=60,
    notice_minutes=60,
    horizon_days=365,
)


def at(written):
    return DIARY.instant(datetime.fromisoformat(written))


def free(day, minutes=60, taken=()):
    return [f"{each:%H:%M}" for each in DIARY.free(day, minutes, taken, NOW)]


def test_free_times_keep_to_hours_notice_closures_and_bookings():
    assert free(date(2030, 3, 4)) == ["13:00", "14:00"]
    assert free(date(2030, 3, 5)) == free(date(2030, 3, 18)) == []
    assert free(date(2030, 3, 25)) == ["11:00", "13:00", "14:00"]
    assert free(date(2030, 3, 11), 120) == ["09:00", "10:00", "13:00"]
    taken = [(at("2030-03-11T09:30"), at("2030-03-11T11:00"))]
    assert free(date(2030, 3, 11), 60, taken) == ["11:00", "13:00", "14:00"]


def test_hours_follow_the_wall_clock_when_it_changes():
    assert (at("2030-03-04T09:00").hour, at("2030-03-11T09:00").hour) == (14, 13)
    assert free(SPRING) == ["00:00", "01:00", "03:00"]
    assert free(AUTUMN) == ["00:00", "01:00", "02:00", "03:00"]
    assert free(SPRING, 240) == []
    assert free(AUTUMN, 300) == ["00:00"]
    assert at("2030-11-03T01:30-05:00") - at("2030-11-03T01:30") == timedelta(hours=1)


@pytest.mark.parametrize("day", [NOW.date(), SPRING, AUTUMN, date(2030, 3, 25)])
def test_every_time_offered_can_be_booked(day):
    offered = list(DIARY.free(day, 45, [], NOW))
    assert offered
    for local in offered:
        assert DIARY.bookable(at(f"{day}T{local:%H:%M}"), 45, NOW)[0] == local.astimezone(UTC)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ("2030-03-04T10:00", "in the past"),
        ("2030-03-04T11:00", "notice"),
        ("2030-03-11T11:30", "outside opening hours"),
        ("2030-03-18T09:00", "closed"),
        ("2030-03-25T10:30", "closed"),
        ("2030-03-10T02:30", "does not exist"),
        ("2031-03-10T09:00", "365 days"),
        ("9999-12-31T23:00", "out of range"),
    ],
)
def test_times_that_cannot_be_booked(start, cause):
    with pytest.raises(Declined, match=cause):
        DIARY.bookable(at(start), 60, NOW)
