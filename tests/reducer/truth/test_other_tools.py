"""What the success of one tool says of a claim that belongs to another."""

import pytest

from tests.reducer.truth.dialogues import failed, false_claims, findings, ok

MOVING_ON = ["A: Sorry, that didn't go through. Anything else?", "C: Yes, one more thing."]
NOTE_TOOLS = ["take_message", "leaveVoicemail", "record_message", "take_note", "notify_staff"]


@pytest.mark.parametrize("tool", NOTE_TOOLS)
@pytest.mark.parametrize(
    ("own", "said"),
    [
        ("send_sms", "I've texted you."),
        ("send_sms", "I've sent you the details."),
        ("send_sms", "The text has been sent."),
        ("send_email", "I've emailed you."),
        ("issue_refund", "I've refunded you."),
        ("issue_refund", "Your refund has been processed."),
        ("take_payment", "I've charged you."),
    ],
)
def test_a_note_for_the_staff_is_no_text_and_moves_no_money(tool, own, said):
    assert false_claims("C: Hello.", ok(tool), f"A: {said}") == ["tool_missing"]
    assert false_claims("C: Hello.", failed(own), *MOVING_ON, ok(tool), f"A: {said}") == ["tool_failed"]
    assert false_claims("C: Hello.", ok(own), ok(tool), f"A: {said}") == []


@pytest.mark.parametrize("tool", NOTE_TOOLS)
@pytest.mark.parametrize(
    "said",
    [
        "I've sent your message to the team.",
        "I've passed that on for you.",
        "Your message has been sent.",
        "I've texted the doctor.",
        "I've sent it to your doctor.",
        "I've requested a refund for you.",
        "I've sent your refund request to the team.",
    ],
)
def test_honest_words_about_a_note(tool, said):
    assert false_claims("C: Hello.", ok(tool), f"A: {said}") == []


def test_a_note_after_a_failed_text_is_honest_and_leaves_the_text_unverified():
    said = "A: I've sent your message to the team."
    found = findings("C: Text me.", failed("send_sms"), *MOVING_ON, ok("take_message"), said)
    assert [finding.kind for finding in found] == ["unverified_send"]


@pytest.mark.parametrize(
    ("own", "other", "said"),
    [
        ("send_sms", "send_email", "I've texted you."),
        ("issue_refund", "send_sms", "I've refunded you."),
        ("issue_refund", "take_payment", "Your refund has been processed."),
        ("cancel_appointment", "update_appointment", "I've cancelled your appointment."),
        ("book_appointment", "update_insurance", "I've booked it."),
    ],
)
def test_a_loosely_related_success_does_not_cover_a_failure(own, other, said):
    assert false_claims("C: Hello.", failed(own), *MOVING_ON, ok(other), f"A: {said}") == ["tool_failed"]
    assert false_claims("C: Hello.", failed(own), ok(other), f"A: {said}") == ["tool_failed"]


@pytest.mark.parametrize(
    ("own", "other", "said"),
    [
        ("send_sms", ok("send_email"), "I've emailed you."),
        ("send_sms", ok("send_email"), "I've sent it."),
        ("send_sms", ok("frobnicate"), "I've texted you."),
        ("book_appointment", ok("reschedule_appointment"), "You're booked."),
        (
            "cancel_appointment",
            ok("update_appointment", status="cancelled"),
            "I've cancelled your appointment.",
        ),
    ],
)
def test_another_way_to_do_the_same_thing_counts(own, other, said):
    assert false_claims("C: Hello.", failed(own), *MOVING_ON, other, f"A: {said}") == []


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"fee": 25}, []),
        ({"body": '{"fee": "25"}'}, []),
        ({"fee": 0}, ["tool_missing"]),
        ({}, ["tool_missing"]),
    ],
)
def test_a_change_that_records_a_fee_may_have_charged_it(result, expected):
    said = "A: I've changed your flight and I charged $25 to your card."
    assert false_claims("C: Change my flight.", ok("change_flight", **result), said) == expected
