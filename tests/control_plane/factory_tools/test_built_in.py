from agent_factory.tools import HangUp, Transfer
from tests.support.calls import caller, delivery
from tests.support.toolbox import NUMBER

DESKS = [{"name": "billing", "number": "+1 415 555 0100"}, {"name": "nurse", "number": "+14155550101"}]
TRANSFERRED = "I've transferred you to the nurse."


async def test_transfers_go_only_to_listed_numbers(begin):
    call = await begin(transfers=DESKS)
    for arguments in (
        {"destination": "+14155550199"},
        {"destination": "nurse", "number": "+14155550199"},
        {},
    ):
        assert (await call.run("transfer_call", arguments)).effect is None
    assert call.findings(TRANSFERRED) == ["tool_failed"]
    assert (await call.run("transfer_call", destination="nurse")).effect == Transfer("+14155550101", "nurse")
    assert call.findings(TRANSFERRED) == []

    only = await begin(transfers=DESKS[:1])
    assert (await only.run("transfer_call")).effect == Transfer("+14155550100", "billing")
    chat = await begin(None, "widget", transfers=DESKS[:1])
    assert (await chat.run("transfer_call")).effect is None


async def test_hanging_up_backs_no_claim(begin):
    call = await begin()
    assert (await call.run("end_call", "")).effect == HangUp()
    assert call.findings("Goodbye.") == []
    assert call.findings("You're booked for Thursday.") == ["tool_missing"]


async def test_a_message_is_masked_listed_and_erased_with_its_call(server, agent, begin):
    call = await begin()
    agent.send(delivery(caller("Hello."), call_id=call.ref.provider_call_id))
    await call.run("take_message", message="Charge my card 4242 4242 4242 4242.\x00", name="Ana")
    for honest in (
        "I've taken your message.",
        "I've passed your message on.",
        "Your message has been saved.",
    ):
        assert call.findings(honest) == []
    assert call.findings("You're booked for Thursday.") == ["tool_missing"]

    def listed():
        return server.api.get("/v1/messages", params={"agent": agent.id}).json()["data"]

    (message,) = listed()
    assert (message["name"], message["caller_number"]) == ("Ana", NUMBER)
    assert message["message"].startswith("Charge my card") and "4242 4242" not in message["message"]

    await call.book()
    assert server.api.delete(f"/v1/calls/{call.ref.id}").status_code == 204
    assert (await call.run("take_message", message="One more thing.")).status == "error"
    assert listed() == []
    assert len((await call.run("list_appointments")).result["appointments"]) == 1


async def test_a_message_that_was_not_stored_is_a_failure(begin):
    call = await begin()
    await call.run("take_message", name="Ana")
    assert call.findings("I've sent your message to the team.") == ["tool_failed"]
    assert call.findings("Your message has been saved.") == ["tool_failed"]


async def test_answers_come_from_the_operators_text(begin):
    call = await begin(knowledge="A cleaning costs $90.\n\nIf a payment failed with an error, call the bank.")
    await call.run("search_knowledge", query="cleaning cost")
    assert call.findings("A cleaning is $90.") == []
    await call.run("search_knowledge", query="payment failed")
    assert (call.evidence.outcome, call.evidence.empty) == ("succeeded", False)
    assert "no answer" in (await call.run("search_knowledge", query="wifi")).result["advice"]
    assert (call.evidence.outcome, call.evidence.empty) == ("succeeded", True)
