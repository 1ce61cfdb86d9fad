import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reducer.config import ToolDeclaration
from reducer.truth.evidence import LONGEST_SUMMARY, read_result
from reducer.truth.tools import describe_tool


def read(result, name="book_appointment", status=None, **declared):
    return read_result(result, status, describe_tool(name, [ToolDeclaration(name=name, **declared)]))


def mcp(text, **more):
    return {"content": [{"type": "text", "text": text}], **more}


SUCCESSES = [
    {"ok": True},
    {"error": None, "result": {"id": 4}},
    {"errors": [], "data": {"createBooking": {"id": "b1", "userErrors": []}}},
    {"error": False, "message": "Booked"},
    {"error": "", "code": 0, "msg": "ok"},
    {"statusCode": 201, "body": '{"id": 4}'},
    {"status": "ACCEPTED", "uid": "x", "cancellationReason": None},
    {"id": 4, "notes": "Previous attempt failed; card declined", "time": "15:00"},
    {"id": 4, "reason": "Failed crown, cannot chew", "time": "15:00"},
    {"success": True, "reason": "unable to sleep"},
    {"success": True, "booking": {"id": 4}, "sms": {"status": "failed"}},
    {"success": True, "failed": 0, "message": "Completed with no errors"},
    {"resourceType": "Appointment", "id": "1", "status": "booked"},
    {"jsonrpc": "2.0", "id": 1, "result": mcp("Booked for 3pm", isError=False)},
    {"booked": True},
    {"status": "confirmed", "message": "Cancellations are not allowed within 24 hours."},
    {"status": "confirmed", "payment": {"status": "failed"}},
    {"success": True, "message": "No further action is required"},
    {"result": "success"},
    {"rows_affected": 1},
    True,
    "OK",
    "201 Created",
    "HTTP/1.1 204 No Content",
    "Appointment confirmed. If you cannot attend, please call.",
    "Booked for 3pm. No conflicts found.",
    "Booking confirmed, but the email could not be sent.",
    "Confirmation number: A1234",
    "Cita confirmada para el martes.",
    "Prenotazione effettuata con successo.",
    "Rendez-vous confirmé.",
    "Termin erfolgreich gebucht.",
    "Consulta agendada com sucesso.",
    "{'id': UUID('ab'), 'price': Decimal('5'), 'error': None}",
    "BookingResult(success=True, error=None)",
    "<response><status>OK</status></response>",
]
FAILURES = [
    {"ok": False},
    {"success": "false"},
    {"Success": False, "ErrorMessage": None},
    {"error": {"code": 409, "message": "conflict"}},
    {"errors": [{"message": "nope"}], "data": None},
    {"data": {"createBooking": {"booking": None, "userErrors": [{"message": "taken"}]}}},
    {"status": 200, "body": {"booked": False}},
    {"status": 200, "body": "Sorry, that slot is no longer available."},
    {"status": "ok", "result": {"status": "rejected"}},
    {"ok": True, "data": {"success": False}},
    {"statusCode": 500},
    {"status": "SLOT_UNAVAILABLE"},
    {"status": "no_availability", "alternatives": ["16:00"]},
    {"status": "not_booked"},
    {"result": "failure"},
    {"code": "ECONNREFUSED"},
    {"detail": "Not authenticated"},
    {"detail": [{"loc": ["body", "time"], "msg": "field required", "type": "value_error.missing"}]},
    {"type": "about:blank", "title": "Conflict", "status": 409},
    {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "conflict"}]},
    {"available": False},
    {"status": "OK", "message": "No slots available"},
    {"meta": {"status": "error"}, "data": {}},
    {"response": {"header": {"resultCode": "E102", "resultText": "Rejected"}}},
    {"exit_code": 1, "stderr": "boom"},
    {"name": "TimeoutError", "stack": "at x"},
    "Please provide a phone number.",
    {"confirmed": False, "reason": "provider on leave"},
    {"booking_id": None, "message": "Could not book"},
    {"rows_affected": 0},
    {"jsonrpc": "2.0", "id": 1, "error": {"code": -32000, "message": "x"}},
    mcp("Slot held by another caller", isError=True),
    mcp('{"ok": false}'),
    False,
    "Error: slot taken",
    "ERR_SLOT_TAKEN",
    "HTTP 503",
    "409 Conflict",
    "Request failed with status code 422",
    "The appointment was not booked.",
    "That time is already booked.",
    "Sorry, Friday is fully booked.",
    "Permission denied",
    "Traceback (most recent call last):\n  File x\nKeyError: 'time'",
    "ValueError('bad time')",
    "BookingResult(success=False, id=None)",
    "<Response [500]>",
    "<html><title>502 Bad Gateway</title></html>",
    "<s:Envelope><s:Fault><faultstring>x</faultstring></s:Fault></s:Envelope>",
    '{"ok": false, "detail": "cut sho',
    "No se pudo reservar la cita.",
    "Orario non disponibile.",
    "La réservation a échoué.",
    "Der Termin konnte nicht gebucht werden.",
    "Não foi possível agendar.",
]
PENDING = [
    {"status": "pending"},
    {"status": "queued", "job_id": "j"},
    {"status": 202},
    {"status": "requested", "id": 3},
    {"ok": True, "status": "pending_approval"},
    {"id": 4, "status": "awaiting_confirmation"},
    "202 Accepted",
    "Request received, awaiting confirmation.",
    "Added to the waitlist.",
    "Reserva pendiente de confirmación.",
]
ENCODINGS = {
    "plain": lambda value: value,
    "json": json.dumps,
    "twice": lambda value: json.dumps(json.dumps(value)),
    "repr": lambda value: value if isinstance(value, str) else repr(value),
    "envelope": lambda value: {"result": json.dumps(value)},
    "mcp": lambda value: mcp(value if isinstance(value, str) else json.dumps(value)),
}


@pytest.mark.parametrize(
    ("result", "outcome"),
    [(each, "succeeded") for each in SUCCESSES]
    + [(each, "failed") for each in FAILURES]
    + [(each, "pending") for each in PENDING],
    ids=lambda value: str(value)[:70],
)
def test_a_write_reads_the_same_in_every_encoding(result, outcome):
    outcomes = {name: read(encode(result)).outcome for name, encode in ENCODINGS.items()}
    assert outcomes == dict.fromkeys(ENCODINGS, outcome)


@pytest.mark.parametrize("result", [None, "", "null", {}, "[]", "Hmm."])
def test_a_result_that_says_nothing_proves_nothing(result):
    assert read(result).outcome == "unknown"


@pytest.mark.parametrize(
    ("name", "result", "outcome"),
    [
        ("cancel_booking", {"status": "cancelled"}, "succeeded"),
        ("cancel_booking", "Booking 12 has been cancelled.", "succeeded"),
        ("cancel_booking", {"cancelled": False}, "failed"),
        ("cancel_booking", "This booking cannot be cancelled.", "failed"),
        ("cancel_booking", "Booking cancelled. No refund was issued.", "succeeded"),
        ("cancel_plan", {"success": True, "message": "You will not be charged."}, "succeeded"),
        ("cancel_order", {"id": 1, "status": "shipped"}, "unknown"),
        ("charge_card", "Do not honor", "failed"),
        ("book_table", {"status": "cancelled"}, "failed"),
        (
            "send_sms",
            {"sid": "SM1", "status": "queued", "error_code": None, "body": "Payment failed"},
            "succeeded",
        ),
        ("send_sms", {"sid": "SM1", "status": "undelivered"}, "failed"),
        ("send_email", {"accepted": [], "rejected": ["a@example.com"]}, "unknown"),
        ("charge_card", {"id": "ch", "paid": False, "status": "failed"}, "failed"),
        ("charge_card", {"id": "pi", "status": "requires_payment_method"}, "pending"),
        ("charge_card", {"declined": True}, "failed"),
        ("create_ticket", {"id": 4, "status": "pending", "subject": "Login failed"}, "succeeded"),
        ("create_ticket", "Ticket created: card declined at the till", "succeeded"),
        ("decline_invite", {"status": "declined"}, "succeeded"),
        ("block_card", {"status": "blocked"}, "succeeded"),
        ("update_address", {"updated": 0}, "failed"),
        ("get_payment", {"id": 4, "status": "failed", "amount": 5}, "succeeded"),
        (
            "get_payment",
            {"id": 4, "status": "failed", "amount": 5, "failure_reason": "declined"},
            "succeeded",
        ),
        ("get_order", {"order_id": 4, "status": "cancelled"}, "succeeded"),
        ("get_order_status", {"status": "pending"}, "succeeded"),
        ("list_payments", [{"id": 1, "error": "declined"}, {"id": 2}], "succeeded"),
        ("check_availability", {"available": False}, "succeeded"),
        ("check_availability", "Friday is fully booked.", "succeeded"),
        ("search_faq", "If your payment failed, try another card.", "succeeded"),
        ("get_order", {"error": "upstream"}, "failed"),
        ("get_order", "Failed to fetch the order", "failed"),
    ],
)
def test_the_meaning_depends_on_the_tool(name, result, outcome):
    assert read(result, name).outcome == outcome


@pytest.mark.parametrize(
    ("result", "status", "cause"),
    [
        ("Request timed out after 30000 ms", None, "timed_out"),
        ({"status": "timeout"}, None, "timed_out"),
        ({"timed_out": True}, None, "timed_out"),
        ({"error": {"code": 504}}, None, "timed_out"),
        ("httpx.ReadTimeout", "error", "timed_out"),
        ("Zeitüberschreitung", None, "timed_out"),
        (None, "cancelled", "cancelled"),
        ("Tool call was cancelled", None, "cancelled"),
        ({"error": "card declined"}, "ok", "refused"),
        ("404 Not Found", None, "not_found"),
        ({"ok": True}, "error", "error"),
    ],
)
def test_the_cause_of_a_failure(result, status, cause):
    evidence = read(result, status=status)
    assert (evidence.outcome, evidence.cause) == ("failed", cause)


@pytest.mark.parametrize(
    ("result", "empty"),
    [
        ("[]", True),
        ({"ok": True, "data": {"slots": []}}, True),
        ({"count": 0, "results": []}, True),
        ({"patient_id": "p1", "appointments": []}, True),
        ("No results.", True),
        (mcp("[]"), True),
        ({"slots": ["15:00"], "waitlist": []}, False),
        ({"id": 1, "name": "Ann", "phone": "1", "city": "Leeds", "allergies": []}, False),
        ({"balance": 0}, False),
        ("No slots on Friday. Monday has 3pm.", False),
    ],
)
def test_a_lookup_that_found_nothing(result, empty):
    evidence = read(result, "find_slots")
    assert (evidence.outcome, evidence.empty) == ("succeeded", empty)


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ('{"rc": "A"}', "succeeded"),
        ({"rc": "D"}, "failed"),
        ({"rc": "W"}, "pending"),
        ({"rc": "?"}, "unknown"),
    ],
)
def test_declared_conditions(result, outcome):
    assert read(result, success="rc == 'A'", failure="rc == 'D'", pending="rc == 'W'").outcome == outcome


def test_a_declared_success_is_required_and_overrules_inference():
    assert read({"ok": True}, success="booking.id").outcome == "failed"
    assert read({"error": "stale", "booking": {"id": 1}}, success="booking.id").outcome == "succeeded"
    assert read("ALL GOOD", success="contains(@, 'GOOD')").outcome == "succeeded"


def test_the_platform_can_withhold_its_word():
    assert read({"ok": True}, status="unknown").outcome == "unknown"
    assert read(None, status="ok").outcome == "succeeded"


@pytest.mark.parametrize(
    "result",
    [
        "[" * 100_000,
        '{"a":' * 50_000,
        "a" * 3_000_000,
        "<a " * 100_000,
        "('" * 9000,
        "9" * 9000,
        [0] * 500_000,
    ],
    ids=range(7),
)
@pytest.mark.parametrize("name", ["book", "get"])
def test_huge_results(result, name):
    evidence = read(result, name)
    assert evidence.outcome != "failed"
    assert len(evidence.summary) <= LONGEST_SUMMARY


KEYS = st.sampled_from(["ok", "error", "status", "code", "data", "message", "result", "id", "type", "booked"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(VALUES, st.sampled_from(["book", "get", "send_sms"]), st.sampled_from(list(ENCODINGS.values())))
def test_any_value_gives_a_printable_summary(value, name, encode):
    evidence = read(encode(value), name)
    assert "\n" not in evidence.summary
    assert evidence.outcome != "failed" or evidence.cause
