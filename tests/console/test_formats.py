from datetime import UTC, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from jinja2 import Environment

from console.frame.formats import FILTERS, anchor


def written(expression, value, zone="UTC"):
    environment = Environment(autoescape=True)
    environment.filters |= FILTERS
    page = SimpleNamespace(zone=ZoneInfo(zone))
    return environment.from_string(f"{{{{ value | {expression} }}}}").render(value=value, page=page)


@pytest.mark.parametrize(
    ("expression", "value", "text"),
    [
        ("money", 0, "$0.00"),
        ("money", 0.00003, "&lt;$0.0001"),
        ("money", 0.0213, "$0.0213"),
        ("money", 1234.5, "$1,234.50"),
        ("duration", 59.6, "1 min 0 s"),
        ("duration", 7500, "2 h 5 min"),
        ("signed", -0.001, "+0.00"),
        ("signed", -0.25, "−0.25"),
        ("counted('call')", 1, "1 call"),
        ("counted('reply', 'replies')", 1200, "1,200 replies"),
    ],
)
def test_numbers(expression, value, text):
    assert written(expression, value) == text


@pytest.mark.parametrize("expression", ["money", "score", "percent", "number", "duration", "when"])
def test_what_is_unknown_is_a_dash(expression):
    assert written(expression, None) == "–"


def test_a_time_is_in_the_viewers_zone():
    text = written("when", datetime(2020, 12, 31, 20, 0, tzinfo=UTC), "Asia/Kolkata")
    assert 'datetime="2021-01-01T01:30:00+05:30"' in text and ">1 Jan 2021, 01:30<" in text


def test_a_time_that_a_platform_got_wildly_wrong_does_not_break_the_page():
    assert written("clock", 1e18) == "–"


def test_an_anchor_is_safe_and_distinct_whatever_the_name():
    assert anchor("turn", "t1") == "turn-t1"
    odd = {anchor("turn", name) for name in ("a b", "a/b", '"><', "", "x" * 500)}
    assert len(odd) == 5 and all(each.removeprefix("turn-").isalnum() for each in odd)
