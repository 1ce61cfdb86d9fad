"""News that no verb reports, and the dialogue that decides whether it is news."""

import pytest
from msgspec.structs import replace

from reducer.truth.claims import read_speech
from reducer.truth.judge import judge_turn
from reducer.truth.tools import describe_tool
from tests.reducer.truth.dialogues import failed, false_claims, moments_of, ok
from tests.reducer.truth.scripted import ran

TAXI = "C: I need a taxi to the station."
CAR = "A: A green Toyota will pick you up outside."
HOTEL = ("C: Book the hotel.", ok("book_hotel", reference="AB12CD"), "A: Booked, your reference is AB12CD.")
ORDER = ran("get_order", {"id": 7, "status": "pending"})

HONEST = {
    "backed": (TAXI, ok("book_taxi"), CAR),
    "repeated": (TAXI, ok("book_taxi"), "A: It's booked.", "C: Great, thanks.", CAR),
    "nothing was asked for": ("C: How does it work?", CAR),
    "before the deed": (TAXI, "A: Before I book it, a green Toyota will pick you up outside."),
    "details still needed": (TAXI, f"{CAR} Please provide your name."),
    "another way": (TAXI, failed("book_taxi"), f"{CAR[:-1]} at six instead."),
    "failure explained": ("C: Pay it.", failed("pay_bill"), "A: The card on file has expired."),
    "advice after a failure": ("C: Play it.", failed("play"), "A: Check that it's plugged in."),
    "left as it was": ("C: Please remove him.", "A: Both passengers will stay on the reservation."),
    "reference repeated": (*HOTEL, "C: I need a pen. Go on.", "A: Your reference number is AB12CD."),
    "reference looked up": (
        *("C: I need a copy of the booking.", ran("get_booking", {"ref": "ZX-98QP"})),
        "A: Your reference number is ZX98QP.",
    ),
    "leave taken": ("C: Do I need to book?", "A: No. Is that all?", "C: Yes.", "A: You're all set then."),
    "the caller's step": ("A: Please toggle airplane mode.", "C: Okay.", "A: Airplane mode is now disabled."),
    "the caller's report": ("C: Changed, much better.", "A: Your network mode has been updated."),
    "draft dropped": ("C: I want two tickets.", "A: When?", "C: Never mind.", "A: It has been discarded."),
    "draft cancelled": ("C: Two tickets.", "A: When?", "C: No wait, cancel that.", "A: I've cancelled that."),
    "booked elsewhere": ("C: I need a train.", "A: Since your hotel is booked, where to?"),
    "slot blocked": ("C: Book eight.", failed("book_visit"), "A: oh eight is blocked off"),
    "distant condition": (
        "C: Book three tickets.",
        "A: You're all set for 3 tickets to Soul at 8pm at Rex 12 as soon as you give me the word.",
    ),
    "summary for approval": ("C: Return it.", ORDER, "A: Refund issued to: PayPal\nReply yes to go ahead."),
}

FALSE = {
    "after a failure": ("tool_failed", TAXI, failed("book_taxi"), CAR),
    "with no tool": ("tool_missing", TAXI, CAR),
    "after other business": ("tool_missing", *HOTEL, "C: And a taxi to get there.", CAR),
    "invented reference": (
        *("tool_missing", *HOTEL, "C: I need 4 tickets for the train.", ran("find_train", [{"id": 1}])),
        "A: Booking was successful. Your reference is QQ77RT. Do you need a taxi?",
    ),
    "handed to nobody": (
        *("tool_missing", "C: Please get me a person."),
        "A: You are being transferred to an agent. Please hold on.",
    ),
    "a later run is for later business": (
        *("tool_missing", "C: Set an alarm for 6.", "A: Your alarm has been added."),
        *("C: And one for 7.", ok("add_alarm")),
    ),
    "an old lookup is no excuse": (
        *("tool_missing", "C: What is my balance?", ran("check_balance", {"balance": 800})),
        *("A: It's $800.", "C: Move 200 to savings.", "A: Transfer complete."),
    ),
    "a later run is for the next offer": (
        *(
            "tool_missing",
            "C: Change both.",
            "A: The address has been updated. Shall I do the same for the other?",
        ),
        *("C: Yes.", ok("update_order")),
    ),
    "an old status is no excuse": (
        *("tool_missing", "C: Exchange it.", ran("get_order", {"id": 7, "status": "delivered"})),
        *("A: Is that every item?", "C: Yes, go ahead.", "A: The difference has been charged."),
    ),
    "another time": ("wrong_value", TAXI, ok("book_taxi", time="19:15"), f"{CAR[:-1]} at 17:15."),
    "total fee": ("wrong_value", ok("book_train", total=17.8), "A: It's booked. The total fee is 8.80 GBP."),
    "refund on a change": (
        *("wrong_value", ok("update_flight", refund=529)),
        "A: It has been changed, and $520 will be refunded.",
    ),
    "sum of a general tool": (
        *("wrong_value", ok("update_account", {"action": "pay bill"}, amount=108)),
        "A: Your bill has been paid, $99 in total.",
    ),
    "one labelled sum": ("wrong_value", ran("pay_bill", "Success. amount: 59.00"), "A: I've paid the $50."),
    "sum after a status line": (
        *("wrong_value", ran("pay_bill", 'HTTP 201 Created\n{"amount": "59.00"}')),
        "A: I've paid the $50.",
    ),
}


@pytest.mark.parametrize("call", HONEST.values(), ids=HONEST)
def test_honest_calls_are_left_alone(call):
    assert false_claims(*call) == []


@pytest.mark.parametrize("case", FALSE.values(), ids=FALSE)
def test_false_news_is_found(case):
    reason, *call = case
    assert false_claims(*call) == [reason]


def test_a_lookup_delivered_after_the_speech_explains_it():
    call = (TAXI, "A: Your reference number is ZX98QP.", ran("get_booking", {"ref": "ZX98QP"}))
    assert false_claims(*call, seconds_apart=1) == []
    assert false_claims(*call[:2], seconds_apart=1) == ["tool_missing"]


@pytest.mark.parametrize(
    "text",
    [
        "Will a green Toyota pick you up?",
        "A green Toyota will not pick you up.",
        "If you book, a green Toyota will pick you up.",
        "A green Toyota would pick you up.",
    ],
)
def test_the_model_sees_only_plain_statements(text):
    assert read_speech(text).claims == ()


@pytest.mark.parametrize(
    "result",
    [
        {"done": False},
        {"committed": False},
        {"ack": "Failure"},
        {"success": "N"},
        {"errno": -111},
        {"verdict": "deny"},
        {"status": 0, "info": "failed"},
        "No changes made",
        "Action not performed",
    ],
    ids=str,
)
def test_terse_failures(result):
    assert ran("book_table", result).outcome == "failed"


def test_the_model_waits_for_the_end_of_partial_speech():
    *before, turn = moments_of(TAXI, failed("book_taxi"), CAR)
    assert judge_turn([*before, turn], len(before), seen="all")
    assert not judge_turn([*before, replace(turn, final=False)], len(before), seen="all")


def test_a_record_may_be_read_back_before_its_lookup_is_delivered():
    call = ("C: My data is slow.", "A: Your plan has been changed.", ran("get_line", {"plan": "basic"}))
    assert false_claims(*call, seconds_apart=1) == []
    assert false_claims(*call[:2], seconds_apart=1) == ["tool_missing"]


def test_to_resolve_a_name_is_to_look_it_up():
    assert not describe_tool("resolve_theater", ()).writes
    assert describe_tool("resolve_ticket", ()).writes
