import pytest

from reducer.truth.duplicates import duplicate_writes, repeats_write
from tests.reducer.truth.scripted import caller, ran, timeline

DETAILS = {"name": "Ann Lee", "party": 2}


def write(name="book_table", arguments=DETAILS, result="OK", id="earlier"):
    return ran(name, result, arguments, id=id)


@pytest.mark.parametrize(
    "arguments",
    [
        DETAILS,
        '{"party": 2.0, "name": "ann  lee"}',
        {**DETAILS, "party": "2", "request_id": "9", "note": None},
    ],
)
def test_the_same_details_in_another_spelling(arguments):
    assert repeats_write(write(arguments=arguments, id="now"), [write(), write("send_sms", {"to": "1"})])


@pytest.mark.parametrize(
    "earlier",
    [
        [],
        [write(result="Error: taken")],
        [write(result="Timed out")],
        [write(arguments={**DETAILS, "party": 3})],
        [write("book_taxi")],
        [write(), write("cancel_table", {"id": 1})],
    ],
)
def test_not_a_repeat(earlier):
    assert not repeats_write(write(id="now"), earlier)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("get_table", DETAILS),
        ("add_order_item", DETAILS),
        ("frobnicate", DETAILS),
        ("book_table", None),
        ("charge_card", {"amount": 5, "idempotency_key": "k"}),
    ],
)
def test_tools_that_may_be_repeated(name, arguments):
    assert not repeats_write(write(name, arguments, id="now"), [write(name, arguments)])


@pytest.mark.parametrize("name", ["update_address", "set_thermostat"])
def test_changing_a_thing_back(name):
    earlier = [write(name, {"to": "a"}), write(name, {"to": "b"})]
    assert not repeats_write(write(name, {"to": "a"}, id="now"), earlier)


def test_a_second_success_is_reported_at_its_call():
    [finding] = duplicate_writes(timeline(write(), caller("Thanks."), write()))
    assert (finding.kind, finding.message_index, finding.action) == ("duplicate_write", 3, "book")


def test_a_repeat_that_was_refused_or_asked_for_is_not_reported():
    assert duplicate_writes(timeline(write(), write(result="Error: taken"))) == []
    assert duplicate_writes(timeline(write("send_sms"), caller("I didn’t get it."), write("send_sms"))) == []
