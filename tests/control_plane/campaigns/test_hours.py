from datetime import datetime

import pytest

from control_plane.campaigns.hours import CallingHours

NEW_YORK, CHICAGO = "America/New_York", "America/Chicago"


@pytest.mark.parametrize(
    ("now", "zones", "opening"),
    [
        ("2026-01-14T14:00Z", [NEW_YORK], "2026-01-14T14:00Z"),
        ("2026-01-14T13:59Z", [NEW_YORK], "2026-01-14T14:00Z"),
        ("2026-01-15T00:59Z", [NEW_YORK], "2026-01-15T00:59Z"),
        ("2026-01-15T01:00Z", [NEW_YORK], "2026-01-15T14:00Z"),
        ("2026-01-14T14:00Z", [NEW_YORK, CHICAGO], "2026-01-14T15:00Z"),
        ("2026-01-15T01:30Z", [NEW_YORK, CHICAGO], "2026-01-15T15:00Z"),
        # Weekends on which the clocks go forward and back.
        ("2026-03-07T15:00Z", [NEW_YORK], "2026-03-09T13:00Z"),
        ("2026-10-31T15:00Z", [NEW_YORK], "2026-11-02T14:00Z"),
        ("2026-07-01T15:30Z", ["America/Denver", "America/Phoenix"], "2026-07-01T16:00Z"),
        # Sunday in UTC is Monday there.
        ("2026-01-11T19:00Z", ["Pacific/Auckland"], "2026-01-11T20:00Z"),
    ],
)
def test_the_next_moment_within_the_hours_in_every_zone(now, zones, opening):
    assert CallingHours().next_opening(datetime.fromisoformat(now), zones) == datetime.fromisoformat(opening)


def test_zones_too_far_apart_have_no_hours():
    now = datetime.fromisoformat("2026-01-14T14:00Z")
    assert CallingHours().next_opening(now, ["Europe/London", "Pacific/Auckland"]) is None


def test_hours_cannot_run_past_midnight():
    with pytest.raises(ValueError, match="start must be before end"):
        CallingHours(start="20:00", end="09:00")
