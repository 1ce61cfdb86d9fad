import asyncio
from dataclasses import replace

import pytest

from control_plane.settings import Settings
from control_plane.telephony.sms import messages_of, note_delivery
from tests.support.calls import delivery
from tests.support.toolbox import NUMBER, ToolCall
from tests.support.twilio import ACCOUNT_SID, Twilio

TEXTED = "I've sent you a text with the address."


@pytest.fixture
def twilio():
    with Twilio() as running:
        yield running


@pytest.fixture
def begin(server, node, agent, twilio):
    number = twilio.unsold_number()
    twilio.numbers["PN1"] = {"account_sid": ACCOUNT_SID, "phone_number": number}
    server.sql(
        "INSERT INTO phone_numbers (id, account_id, agent_id, number, status) SELECT gen_random_uuid(),"
        " account_id, id, %s, 'active' FROM agents WHERE id = %s",
        number,
        agent.id,
    )
    yield lambda *caller, **sms: ToolCall.begin(
        replace(node, settings=Settings(public_url=server.url, **twilio.settings)), agent, *caller, sms=sms
    )
    server.sql("DELETE FROM phone_numbers WHERE agent_id = %s", agent.id)
    server.sql("DELETE FROM text_messages WHERE agent_id = %s", agent.id)


async def test_by_default_only_the_caller_is_texted_and_only_so_often(begin, twilio):
    call = await begin(most_per_call=2)
    await call.run("send_sms", body="1 Main Street", to="+14155550199")
    assert call.findings(TEXTED) == ["tool_failed"]
    await call.run("send_sms", body="1 Main Street")
    assert call.findings(TEXTED) == []
    more = await asyncio.gather(*(call.run("send_sms", body=f"Part {n}") for n in range(3)))
    assert [each.status for each in more] == ["ok", "error", "error"]
    visitor = await begin("+14155550199", "widget")
    assert "not known" in (await visitor.run("send_sms", body="Hello")).result["error"]
    assert [message["to"] for message in twilio.messages.values()] == [NUMBER, NUMBER]


async def test_other_numbers_must_be_in_a_listed_country(begin, twilio):
    call = await begin(other_numbers_in=["US"])
    for to in ("+16135550199", "+19002345678", "555 0199", "nobody", "(415) 555-0199"):
        await call.run("send_sms", body="Hello", to=to)
    assert [message["to"] for message in twilio.messages.values()] == ["+14155550199"]


@pytest.mark.parametrize(("status", "in_doubt", "requests"), [(400, False, 2), (500, True, 1)])
async def test_a_text_in_doubt_is_not_sent_again(begin, twilio, status, in_doubt, requests):
    twilio.fail_next("POST", "Messages", status)
    call = await begin()
    await call.run("send_sms", body="1 Main Street")
    assert (call.findings(TEXTED), call.evidence.may_have_happened) == (["tool_failed"], in_doubt)
    await call.run("send_sms", body="1 Main Street")
    assert len(twilio.requests) == requests


async def test_missing_credentials_are_named(node, agent):
    call = await ToolCall.begin(node, agent, sms={})
    assert "SIDECAR_TWILIO_ACCOUNT_SID" in (await call.run("send_sms", body="Hello")).result["error"]
    assert (call.findings(TEXTED), call.evidence.may_have_happened) == (["tool_failed"], False)


async def test_a_later_report_of_no_delivery_replaces_the_result(node, agent, begin, twilio):
    call = await begin()
    await call.run("send_sms", body="1 Main Street")
    agent.send(delivery(*call.events, call_id=call.ref.provider_call_id))
    assert agent.call()["tools"][0]["outcome"] == "succeeded"
    (row,) = await messages_of(node, call.ref.id)
    await note_delivery(node, row.account_id, row.id, row.sid, "undelivered", 30003)
    assert [tool["outcome"] for tool in agent.call()["tools"]] == ["failed"]
