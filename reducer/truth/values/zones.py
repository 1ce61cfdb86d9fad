"""A time zone's possible offsets. The system's zone database is not read, so a replay needs no files."""

import re

from reducer.truth.tool_words import by_word

# Standard and summer offsets, in minutes.
_OFFSETS = {
    "utc": (0,),
    "eastern": (-300, -240),
    "central": (-360, -300),
    "mountain": (-420, -360),
    "pacific": (-480, -420),
    "britain": (0, 60),
    "europe": (60, 120),
    "india": (330,),
    "brazil": (-180,),
}
_ZONES = by_word(
    {
        "utc": "utc gmt etc/utc",
        "eastern": "eastern est edt et america/new_york america/toronto us/eastern",
        "central": "central cst cdt ct america/chicago us/central",
        "mountain": "mountain mst mdt america/denver america/phoenix us/mountain",
        "pacific": "pacific pst pdt pt america/los_angeles america/vancouver us/pacific",
        "britain": "bst uk europe/london europe/dublin europe/lisbon",
        "europe": "cet cest mez mesz europe/paris europe/berlin europe/madrid europe/rome europe/zurich "
        "europe/vienna europe/amsterdam europe/brussels",
        "india": "asia/kolkata asia/calcutta",
        "brazil": "brt america/sao_paulo",
    }
)
_HALF_HOUR_ZONES = re.compile(r"adelaide|darwin|st_johns|tehran|kabul|colombo|yangon|^ist$")
SPOKEN_ZONE = re.compile(rf",? \(?({'|'.join(name for name in _ZONES if '/' not in name)})\b")
ANY_WHOLE_HOUR = tuple(range(-10 * 60, 13 * 60 + 1, 60))


def offsets_of(name: str) -> tuple[int, ...]:
    name = name.lower()
    if name in _ZONES:
        return _OFFSETS[_ZONES[name]]
    return tuple(hour + 30 for hour in ANY_WHOLE_HOUR) if _HALF_HOUR_ZONES.search(name) else ()


def in_season(offsets: tuple[int, ...], month: int | None) -> tuple[int, ...]:
    """Both offsets stay possible in the months when clocks change."""
    if len(offsets) != 2 or month in (None, 3, 10, 11):
        return offsets
    return offsets[:1] if month in (12, 1, 2) else offsets[1:]
