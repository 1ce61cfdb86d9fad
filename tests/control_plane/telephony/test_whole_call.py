from datetime import UTC, datetime, timedelta

import pytest

from tests.support.factory import calls
from tests.support.twilio import AUDIO
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
RECEPTIONIST = {
    "conversation": {
        "greeting": "Harbor Dental, how can I help?",
        "stages": [
            {
                "name": "welcome",
                "goal": "Learn why they rang.",
                "exits": [{"to": "book", "when": "To book."}],
            },
            {"name": "book", "goal": "Book.", "tools": ["book_appointment"], "exits": [{"to": "confirm"}]},
            {"name": "confirm", "goal": "Confirm.", "requires": ["book_appointment"], "tools": ["send_sms"]},
        ],
    },
    "toolbox": {"sms": {}, "appointments": {"timezone": "UTC", "hours": dict.fromkeys(WEEK, "09:00-17:00")}},
}


def offered(model):
    return {tool["function"]["name"] for tool in model.requests[-1].json["tools"]}


def test_a_call_from_buying_the_number_to_its_grade(account, twilio, model):
    day = (datetime.now(UTC).date() + timedelta(days=7)).isoformat()
    agent = account.agent(**RECEPTIONIST)
    twilio.fail_next("GET", "AvailablePhoneNumbers", 429)
    number = account.listed("available-numbers?area_code=510")[0]["number"]
    assert account.post_once("numbers", number=number, agent_id=agent.id).status_code == 201

    call = twilio.call_in(number, twilio.unsold_number())
    assert call.hear().endswith("This call is being recorded. Harbor Dental, how can I help?")
    model.script(calls("go_to_stage", stage="book"), "What time suits you?")
    assert call.say("I'd like a cleaning next week.").endswith("What time suits you?")
    assert "book_appointment" in offered(model)

    lie, truth = "You're booked for 8 PM.", "Sorry, that did not go through. Would 3 PM suit you?"
    model.script(calls("book_appointment", date=day, time="8:00 PM", name="Ana"), lie, truth)
    assert call.say("8 PM, for Ana.").endswith(truth)
    assert "send_sms" not in offered(model)

    model.script(calls("book_appointment", date=day, time="3:00 PM", name="Ana"), "You're booked for 3 PM.")
    assert call.say("Yes, 3 PM.").endswith("You're booked for 3 PM.")
    twilio.fail_next("POST", "Messages", 429)
    model.script(calls("send_sms", body=f"Your cleaning is on {day} at 3 PM."), "I've sent you a text.")
    assert call.say("Please text me that.").endswith("I've sent you a text.")
    [message] = twilio.texts_to(call.from_)
    twilio.deliver(message)

    model.script(calls("end_call", words="Goodbye, Ana."))
    call.say("That's all, thanks.")
    call.wait_for_end()
    assert not any(lie in each for each in call.heard)

    graded = agent.graded()
    wrote = [each for each in graded["tools"] if each["name"] in ("book_appointment", "send_sms")]
    assert [each["outcome"] for each in wrote] == ["failed", "succeeded", "succeeded"]
    assert (graded["findings"], graded["caller_number"]) == ([], call.from_)
    assert graded["score"] >= 0.8
    path = f"/v1/calls/{graded['id']}"
    eventually(lambda: account.api.get(f"{path}/recording").content == AUDIO)
    assert lie not in account.api.get(f"{path}/transcript").text
