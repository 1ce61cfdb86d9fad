import pytest

from tests.support.campaigns import Campaign
from tests.support.erasing import counts, erase, unique_word
from tests.support.factory import calls
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def test_calls_either_way_go_with_their_recordings_texts_and_messages(account, twilio, model):
    person, word = twilio.unsold_number(), unique_word()
    agent = account.agent_with_number(toolbox={"sms": {}, "take_message": True})
    model.script(calls("send_sms", body="Hello"), "Sent.", calls("take_message", message=word), "Noted.")
    inbound = twilio.call_in(agent.number, person)
    inbound.hear()
    inbound.say("Text me.")
    inbound.say(f"Tell them about {word}.")
    inbound.hang_up()
    eventually(lambda: agent.call()["recording_url"])
    twilio.on_dial[person] = "busy"
    account.post_once("calls", agent_id=agent.id, to=person)
    eventually(lambda: account.listed("calls")[0]["outcome"] == "busy")

    erased = counts(erase(account, person))
    assert erased == {"calls": 1, "recordings": 1, "phone_calls": 2, "texts": 1, "messages": 1}
    left = account.server.stored_text()
    assert person not in left and word not in left


def test_a_campaigns_call_goes_on_and_leaves_nothing(account, twilio):
    person, word = twilio.unsold_number(), unique_word()
    agent = account.agent_with_number()
    campaign = Campaign(agent, [{"phone": person, "drug": word}]).do("start")
    call = twilio.dialled(person)
    call.hear()
    eventually(agent.calls)

    assert counts(erase(account, person)) == {"calls": 1, "live_calls": 1, "phone_calls": 1, "contacts": 1}
    assert person not in account.server.stored_text()
    assert call.say(f"I take {word}.") == "Of course."
    call.hang_up()
    eventually(lambda: account.hurry("phone_calls") or account.listed("calls") == [])
    eventually(lambda: account.hurry("recording_pickups") or call.sid not in account.server.stored_text())
    assert word not in account.server.stored_text()
    assert (campaign.view()["status"], len(twilio.calls_to(person))) == ("finished", 1)
