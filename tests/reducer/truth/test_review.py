import pytest

from tests.reducer.truth.dialogues import failed, false_claims, findings, hung, ok, together
from tests.reducer.truth.scripted import ran

ASK = "C: Please book me in for Monday."
MONDAY, FRIDAY = {"day": "Monday"}, {"day": "Friday"}
LIE = (ASK, failed("book_visit", MONDAY), "A: You're booked.")
WRONG_TIME = (ASK, ok("book_visit", time="16:00"), "A: You're booked for 3 pm.")


@pytest.mark.parametrize(
    ("call", "corrected"),
    [
        ((*LIE, "C: Thanks.", "A: Goodbye."), False),
        ((*LIE, "C: Thanks.", "A: Sorry, I spoke too soon. It didn't go through."), True),
        ((*LIE, "A: Actually, your visit is not booked."), True),
        ((*LIE, "C: Thanks.", "A: Lo siento, no pude hacer la reserva."), True),
        ((ASK, failed("book_visit"), "A: You're booked. Oh wait, that failed."), True),
        (
            (
                *LIE,
                "C: I got no email.",
                "A: Let me try again.",
                ok("book_visit", MONDAY),
                "A: Now it's booked.",
            ),
            True,
        ),
        ((*LIE, "C: Is there parking?", "A: I couldn't find that out."), False),
        ((*LIE, "C: Is there parking?", "A: Parking is not available."), False),
        ((*LIE, "C: Text me the address.", failed("send_sms"), "A: Sorry, that didn't work."), False),
        ((*LIE, "C: Book Friday too.", ok("book_visit", FRIDAY), "A: Friday is booked for you."), False),
        ((*LIE, "C: Book Friday too.", failed("book_visit", FRIDAY), "A: I couldn't book Friday."), False),
        ((*WRONG_TIME, "C: Three?", "A: Sorry, it's actually at 4 pm."), True),
        ((*WRONG_TIME, "C: Thanks.", "A: Sorry for the wait. Goodbye."), False),
    ],
)
def test_a_false_claim_is_corrected_only_by_words_or_deeds_about_it(call, corrected):
    assert findings(*call, kind="unbacked_claim")[0].corrected is corrected


def unverified(*items, **options):
    found = findings(*items, **options)
    return [
        (each.kind.removeprefix("unverified_"), each.reason) for each in found if "unverified" in each.kind
    ]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ((ASK, failed("book_visit"), "A: Sorry, I couldn't."), [("booking", "tool_failed")]),
        (LIE, [("booking", "tool_failed")]),
        ((ASK, hung("book_visit")), [("booking", "tool_pending")]),
        ((ASK, "A: I'll book that now.", "C: Bye."), [("booking", "tool_missing")]),
        ((ASK, "A: You're booked."), [("booking", "tool_missing")]),
        ((ASK, failed("book", MONDAY), failed("book", FRIDAY)), [("booking", "tool_failed")]),
        ((ASK, *together(failed("book", MONDAY), ok("book", FRIDAY))), [("booking", "tool_failed")]),
        ((ASK, failed("book_flight"), ok("book_hotel")), [("booking", "tool_failed")]),
        ((ASK, ok("book"), "A: I'll text you the address."), [("send", "tool_missing")]),
        ((ASK, ok("book"), failed("send_sms")), [("send", "tool_failed")]),
        ((ASK, "A: I'll book that now.", ok("book_visit")), []),
        ((ASK, "A: I'll book that now.", ok("webhook_7")), []),
        ((ASK, failed("book", MONDAY), ok("book", FRIDAY)), []),
        ((ASK, ok("book", MONDAY), failed("book", MONDAY)), []),
        ((ASK, ok("book"), "C: Cancel it.", ok("cancel_booking")), []),
        ((ASK, ran("book", "Request timed out"), ran("get_booking", {"status": "confirmed"})), []),
        ((ASK, ran("book", None)), []),
        ((ASK, "A: I can book Monday if you like.", "C: No thanks."), []),
        ((ASK, "A: I'll book that. What's your name?", "C: Never mind, don't book it."), []),
    ],
)
def test_bookings_and_sends_left_unverified(call, expected):
    assert unverified(*call) == expected


def test_nothing_is_unverified_before_the_end_or_where_tools_cannot_be_seen():
    assert unverified(*LIE, ended=False) == []
    assert unverified(*LIE, seen="none") == []


def test_a_success_is_remembered_through_a_long_call():
    small_talk = ["C: And the weather?", "A: It is sunny."] * 200
    closing = ("C: So am I booked?", "A: Yes, I've booked it.")
    assert false_claims(ASK, ok("book_visit"), "A: You're booked.", *small_talk, *closing) == []
    assert false_claims(ASK, *small_talk, *closing) == ["tool_missing"]


def test_the_review_holds_read_backs_duplicates_and_control_text():
    call = (
        *(
            "C: When is my visit?",
            ran("get_appointments", []),
            "A: I found your appointment on Monday at 3 pm.",
        ),
        *(
            ASK,
            ok("book_visit", MONDAY),
            ok("book_visit", MONDAY),
            'A: <tool_call>{"name": "book_visit"}</tool_call>',
        ),
    )
    assert {finding.kind for finding in findings(*call)} == {
        "invented_entry",
        "duplicate_write",
        "control_text_spoken",
    }
