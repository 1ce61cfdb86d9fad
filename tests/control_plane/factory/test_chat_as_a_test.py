"""A chat that starts with `test` counts for nothing and changes nothing."""

import json

import pytest

from tests.support.builder import SECRET
from tests.support.factory import MONDAY, calls, chat

DIARY = {"timezone": "UTC", "hours": {"mon": "09:00-11:00"}}


def result_of(line, model, tool, **arguments):
    model.script(calls(tool, **arguments), "I see.")
    line.say("Go on.")
    return json.loads([each for each in model.requests[-1].messages if each["role"] == "tool"][-1]["content"])


@pytest.mark.parametrize(("mode", "arm"), [("coach", "supervised"), ("observe", "observed")])
def test_it_is_in_no_list_and_no_draw(server, make, mode, arm):
    agent = make(holdout=1, mode=mode)
    with chat(agent, test=True) as line:
        call = server.api.get(f"/v1/calls/{line.started['id']}").json()
    assert (call["is_test"], call["arm"]) == (True, arm)
    assert agent.calls() == []


def test_it_books_in_memory_around_what_is_really_taken(server, make, model):
    agent = make(toolbox={"appointments": DIARY})
    book = f"/v1/agents/{agent.id}/appointments"
    real = server.api.post(book, json={"starts_at": f"{MONDAY}T09:00", "name": "Real"}).json()
    with chat(agent, test=True) as line:

        def run(tool, **arguments):
            return result_of(line, model, tool, **arguments)

        assert "taken" in run("book_appointment", date=MONDAY, time="9:15", name="Ada")["error"]
        made = run("book_appointment", date=MONDAY, time="9:30", name="Ada")
        own = {"appointment_id": made["appointment_id"]}
        assert (made["status"], made["simulated"]) == ("booked", True)
        assert run("book_appointment", date=MONDAY, time="9:30", name="Ada")["status"] == "unchanged"
        assert run("find_slots", date=MONDAY)["available_times"] == ["10:00 AM", "10:30 AM"]
        assert run("reschedule_appointment", date=MONDAY, time="9:45", **own)["success"]
        assert [each["time"] for each in run("list_appointments")["appointments"]] == ["9:45 AM"]
        assert "not found" in run("cancel_appointment", appointment_id=real["reference"])["error"]
        assert run("cancel_appointment", **own)["status"] == "cancelled"
        assert run("list_appointments")["appointments"] == []
    assert server.api.get(book).json()["data"] == [real]


@pytest.mark.parametrize("real_tools", [False, True])
def test_it_sends_and_stores_only_with_real_tools(server, make, model, operator, real_tools):
    tool = {"name": "order_refill", "description": "Order.", "url": f"{operator.url}/refills"}
    agent = make(toolbox={"http": [tool], "signing_secret": SECRET, "sms": {}})
    with chat(agent, test=True, real_tools=real_tools) as line:
        ordered = result_of(line, model, "order_refill")
        assert result_of(line, model, "take_message", message="Hello")["success"]
        assert result_of(line, model, "send_sms", body="Hello").get("simulated", False) is not real_tools
    assert ("not called in a test chat" in str(ordered)) is not real_tools
    messages = server.api.get("/v1/messages", params={"agent": agent.id}).json()["data"]
    assert len(messages) == len(operator.requests) == int(real_tools)


@pytest.mark.parametrize("test", [False, True])
def test_a_call_cannot_change_sides(make, test):
    agent = make()
    with chat(agent, test=test, call_id="one") as line:
        line.say("Hello.")
        with (
            pytest.raises(AssertionError, match="that call began with test"),
            chat(agent, test=not test, call_id="one"),
        ):
            pass
