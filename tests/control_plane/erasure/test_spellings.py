import re

import pytest

from control_plane.erasure.spellings import Number

US = Number.read("+14155550123", None)
UK = Number.read("020 7946 0958", "GB")


@pytest.mark.parametrize(
    ("number", "reported"),
    [
        *((US, each) for each in ("+14155550123", "14155550123", "(415) 555-0123", "+1 415.555.0123")),
        *(
            (US, each)
            for each in ("sip:+14155550123@10.0.0.1:5060", "whatsapp:+14155550123", "0014155550123")
        ),
        *((UK, each) for each in ("+442079460958", "+44 (0)20 7946 0958", "02079460958", "011442079460958")),
        (Number.read("+1 555 0100", None), "+15550100"),
    ],
)
def test_a_number_is_known_in_any_usual_spelling(number, reported):
    assert re.search(number.pattern, reported)
    assert number.is_exactly(reported)
    assert number.is_written_in({"note": [f"Ring {reported} after 5."]})


@pytest.mark.parametrize(
    "other", ["+444155550123", "+44 415 555 0123", "+141555501234", "94155550123", "+14155550124", "555-0123"]
)
def test_somebody_elses_number_is_not_taken_for_it(other):
    assert not US.is_exactly(other)
    assert not US.is_written_in(other)


def test_times_and_ids_are_no_numbers():
    assert US.is_written_in({"phone": 4155550123})
    assert not US.is_written_in({"at": 4155550123.5, "id": "0a1b2c3d-0a1b-4155-5501-23abcdefabcd"})


@pytest.mark.parametrize(
    ("speech", "is_it"),
    [
        ("It's four one five, um, triple five, oh one two three.", True),
        ("cuatro uno cinco 555 cero uno veintitrés", True),
        ("four one five\nfive five five\nzero one twenty-three", True),
        ("four one five, five five five, zero one two four", False),
    ],
)
def test_a_number_is_known_when_spoken(speech, is_it):
    assert US.is_spoken_in(speech) is is_it
