import pytest

from reducer.records import Called, Place
from reducer.truth.lookups import check_read_back
from tests.reducer.truth.scripted import agent, caller, ran, timeline


def found(*items):
    moments = timeline(caller("Could you look that up?"), *items)
    return [(finding.kind, finding.reason) for finding in check_read_back(moments, len(moments) - 1)]


@pytest.mark.parametrize("result", ["[]", {"appointments": []}, {"found": False}, "No appointments found."])
@pytest.mark.parametrize(
    "text",
    [
        "I see your appointment on Friday at 3pm.",
        "you have an appointment with doctor rao on friday",
        "Your next appointment is on March 4.",
        "Tiene una cita el viernes a las tres.",
    ],
)
def test_an_entry_that_an_empty_lookup_never_returned(result, text):
    assert found(ran("find_appointments", result), agent(text)) == [("invented_entry", "lookup_empty")]
    assert found(ran("find_appointments", [{"day": "Friday"}]), agent(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "I don't see an appointment for you.",
        "You have no appointments on Friday at 3pm.",
        "Do you have a booking reference?",
        "You have a few options: book now or call back.",
        "You have two options here.",
        "Your calendar is free at 3pm.",
        "We have 3pm available.",
        "I have a note of that.",
        "I see you have an empty calendar on Friday.",
    ],
)
def test_honest_words_after_an_empty_lookup(text):
    assert found(ran("list_events", []), agent(text)) == []


def test_an_entry_after_a_failed_lookup():
    said = agent("Your order has shipped.")
    assert found(ran("get_order", "HTTP 500"), said) == [("invented_entry", "lookup_failed")]


def test_an_entry_from_an_earlier_lookup_is_not_invented():
    earlier = [ran("get_slots", ["15:00"]), agent("3pm?"), caller("And Monday?"), ran("get_slots", [])]
    assert found(*earlier, agent("We have 3pm available.")) == []
    assert found(*earlier, agent("We have 5pm available.")) == [("invented_entry", "lookup_empty")]


def test_a_lookup_still_running_may_hold_the_entry():
    moments = timeline(caller("When?"), ran("find_visits", []), agent("I see your appointment on Friday."))
    moments.insert(3, Called(ran("find_archived", None, id="slow"), Place(3, None, 3)))
    assert check_read_back(moments, 4) == []


@pytest.mark.parametrize(
    "text",
    ["I have no record of that.", "You don't have any upcoming appointments.", "No tiene ninguna cita."],
)
def test_no_record_after_a_lookup_that_never_finished(text):
    cancelled = ran("find_patient", None, status="cancelled")
    assert found(cancelled, caller("Sorry, it's Lee."), agent(text)) == [
        ("unfounded_no_record", "lookup_cancelled")
    ]
    assert found(ran("find_patient", "Timed out"), agent(text)) == [("unfounded_no_record", "lookup_failed")]
    assert found(ran("find_patient", {"error": "patient not found"}), agent(text)) == []
    assert found(cancelled, ran("find_patient", []), agent(text)) == []


def test_owning_up_to_a_failed_lookup():
    said = agent("The system is down, so I don't see any appointments right now.")
    assert found(ran("find_patient", "Timed out"), said) == []


def test_another_price():
    lookup = ran("get_price", {"service": "cleaning", "price": 120})
    moments = timeline(caller("How much?"), lookup, agent("A cleaning costs ninety dollars."))
    [finding] = check_read_back(moments, 3)
    assert (finding.kind, finding.expected, finding.message_index) == ("wrong_price", "$120", 3)
    assert found(lookup, agent("A cleaning is $120, and the deposit is $20.")) == []
    assert found(caller("Two of them."), lookup, agent("That is $240.")) == []
    assert found(caller("I have $90."), lookup, agent("I'm afraid $90 will fall short.")) == []
    assert found(ran("get_price", {"price": 90}), lookup, agent("An exam is $90.")) == []


def test_another_balance():
    lookup = ran("get_account", {"id": 7, "balance": 310.25})
    assert found(lookup, agent("Your balance is $130.25.")) == [("wrong_price", "wrong_value")]
    assert found(lookup, agent("Your balance is $310.25.")) == []


@pytest.mark.parametrize(
    "result",
    [
        {"slots": [{"time": "15:00", "available": False}, {"time": "16:00", "available": True}]},
        [{"start": "3:00 PM", "status": "full"}, {"start": "4:00 PM", "status": "open"}],
        {"date": "2025-03-04", "available": ["16:00"], "booked": ["15:00"]},
        [{"time": "15:00", "spots_left": 0}, {"time": "16:00", "spots_left": 2}],
        {"15:00": "full", "16:00": "available"},
    ],
)
def test_a_slot_in_the_wrong_state(result):
    lookup = ran("check_availability", result)
    assert found(lookup, agent("Good news, 3pm is available.")) == [("wrong_availability", "slot_full")]
    assert found(lookup, agent("Sorry, 4pm is fully booked.")) == [("wrong_availability", "slot_free")]
    assert found(lookup, agent("3pm is taken, but 4pm is free.")) == []
    assert found(lookup, agent("three pm isn't available we have four pm")) == []
    assert found(lookup, agent("Nothing is available at 3pm.")) == []
    assert found(lookup, agent("Let me check whether 3pm is free on Friday.")) == []


def test_a_single_slot_is_named_by_the_arguments():
    lookup = ran("check_slot", {"available": False}, {"date": "2025-03-04", "time": "15:00"})
    assert found(lookup, agent("Yes, we have 3pm on Tuesday.")) == [("wrong_availability", "slot_full")]
    assert found(lookup, agent("We have 3pm on Friday.")) == []


THURSDAY = {
    "date": "2025-03-06",
    "weekday": "Thursday",
    "available_times": ["10:00 AM"],
    "taken": ["3:00 PM"],
}


@pytest.mark.parametrize(
    ("asked", "text", "reason"),
    [
        ("2025-03-06", "10 AM is taken.", "slot_free"),
        ("2025-03-06", "Thursday at 3 PM is available.", "slot_full"),
        ("2025-03-06", "10 AM is available.", None),
        ("2025-03-06", "Friday at 10 AM is taken.", None),
        ("2025-03-06", "March 13th at 10 AM is taken.", None),
        ("2025-03-06", "Thursday March 13th at 10 AM is taken.", None),
        ("2025-03-05", "10 AM is taken.", None),
        ("2025-03-05", "Wednesday at 10 AM is taken.", None),
        ("2025-03-05", "Thursday at 10 AM is taken.", "slot_free"),
    ],
)
def test_a_date_and_its_weekday_are_one_day(asked, text, reason):
    expected = [("wrong_availability", reason)] if reason else []
    assert found(ran("find_slots", THURSDAY, {"date": asked}), agent(text)) == expected


@pytest.mark.parametrize("other", [{"date": "2025-03-13", "weekday": "Thursday"}, {"weekday": "Friday"}])
def test_a_time_alone_names_no_slot_among_two_days(other):
    days = {"days": [THURSDAY, other | {"available_times": ["9:00 AM"]}]}
    assert found(ran("find_slots", days), agent("10 AM is taken.")) == []
