import pytest

from reducer.config import ToolDeclaration
from reducer.truth.tools import check_declarations, describe_tool

NAMES = {
    "lookup": "get_booking checkAvailability FindProvider order_status calendar.events.list "
    "mcp__crm__search_contacts getavailableslots refund_policy run_query verify_identity buscar_cita "
    "terminSuchen available_slots query-knowledge-base GET_/v1/orders list_cancelled_orders appointments "
    "calculate_refund is_open check_refund_eligibility schedule_lookup validate_payment_method "
    "get_transfer_status ehr_patient_read book_search flight_search email_lookup whoami store_locator "
    "transferHistory lookup_order_by_email",
    "book": "book_appointment bookAppointment ReserveHotel create_booking calendar.events.insert "
    "bookappointment make_reservation agendar_cita prenotaTavolo terminBuchen appointments_create "
    "schedule-visit-v2 check_and_book GetRide cal_com_book hold_slot google_calendar_create_event",
    "cancel": "cancel_order order_cancel delete_appointment annulerRendezVous CANCEL_SUBSCRIPTION",
    "change": "reschedule update_reservation_flights modify_pending_order_address "
    "exchange_delivered_order_items",
    "send": "send_sms sendConfirmationEmail email_send text_customer enviar_mensaje send_payment_link "
    "send_directions",
    "pay": "charge_card make_payment process_payment TransferMoney pay_bill send_money",
    "refund": "issue_refund refund_order return_delivered_order_items stripe.refunds.create",
    "order": "place_order BuyBusTicket refill_prescription checkout submit_order",
    "submit": "file_claim submit_application report_outage",
    "transfer": "transferCall transfer_to_human_agents escalate",
    "stop": "freeze_card block_card",
}


@pytest.mark.parametrize(
    ("name", "action"), [(name, action) for action, names in NAMES.items() for name in names.split()]
)
def test_a_name_tells_the_action(name, action):
    profile = describe_tool(name, ())
    assert (profile.action, profile.writes) == (action, action != "lookup")


@pytest.mark.parametrize("name", ["frobnicate", "", "x" * 10_000, "预约"], ids=len)
def test_an_unknown_tool_may_back_any_claim(name):
    profile = describe_tool(name, ())
    assert profile.guessed
    assert profile.backs("book")


@pytest.mark.parametrize("name", ["think", "endCall", "end_call", "send_dtmf", "skip_turn"])
def test_plumbing_backs_nothing(name):
    profile = describe_tool(name, ())
    assert profile.plumbing
    assert not profile.backs("book")


def test_an_exact_name_beats_a_pattern():
    declarations = [
        ToolDeclaration(name="crm_*", writes=False),
        ToolDeclaration(name="CRM_put", action="reserve"),
    ]
    assert describe_tool("crm_put", declarations).action == "book"
    assert not describe_tool("crm_update", declarations).writes


def test_a_read_can_be_declared_a_write():
    assert describe_tool("get_refund", [ToolDeclaration(name="get_refund", writes=True)]).action == "refund"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"success": "status =="}, "success condition is not valid JMESPath"),
        ({"success": ""}, "success condition is not valid JMESPath"),
        ({"failure": "lenght(errors)"}, r"calls lenght\(\)"),
        ({"pending": "contains(status)"}, "takes 2"),
        ({"success": "a" * 501}, "longer than 500"),
        ({"action": "Say: hello"}, "lower-case letters"),
        ({"action": "book", "writes": False}, "contradicts"),
    ],
)
def test_a_bad_declaration_names_the_tool_and_the_cause(fields, cause):
    with pytest.raises(ValueError, match=f"tool 'crm': .*{cause}"):
        check_declarations([ToolDeclaration(name="crm", **fields)])


def test_a_tool_declared_twice():
    with pytest.raises(ValueError, match="declared twice"):
        check_declarations([ToolDeclaration(name="crm"), ToolDeclaration(name="CRM")])
