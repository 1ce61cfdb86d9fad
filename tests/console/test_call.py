"""One call's pages, read without a browser."""

import re

import yaml

from tests.support.call_page import FALSE_CLAIM, chatter, graded_call, live_call, words_of
from tests.support.calls import CLAIM, SUCCESS, agent_says, called, caller, delivery, returned, vapi_sample

PARTS = ("", "?at=1", "/live", "/events", "/events?show=input", "/scenario")
NOON = 1_750_000_000


def test_a_finished_call_shows_its_heading_score_and_tool(account, web):
    started = {"type": "call.started", "caller_number": "+14155550132", "at": NOON}
    path = graded_call(
        account.agent(name="Front desk"), started, *FALSE_CLAIM, {"type": "call.ended", "at": NOON + 75}
    )
    shown = words_of(web.read(path))
    for expected in (
        "Call with +14155550132 Ended",
        "Agent Front desk",
        "Length 1 min 15 s",
        "book_appointment Failed Asked with Day Thursday Result Ok No Error calendar unavailable",
        "Score 0.40 Every call starts at 1.00 False claim −0.40 Booking not verified −0.20",
        "This caller needs a call back.",
        "No model is set, so the oracle does not read calls.",
        "No model is set to gather facts",
    ):
        assert expected in shown
    assert "Provisional" not in shown


def test_a_vapi_call_shows_each_turn_once_and_each_whisper_after_its_cause(account, web, vendor):
    agent = account.agent("vapi")
    agent.send(*vapi_sample(vendor.url))
    kinds = re.findall(
        r'class="entry (turn \w+|tool|whisper)', web.read(f"/console/calls/{agent.graded()['id']}")
    )
    assert kinds == ["turn agent", "turn caller", "tool", "whisper", "turn agent", "whisper", "turn caller"]


def test_a_call_with_no_speech_says_so(account, web):
    agent = account.agent()
    assert "Nothing has been said yet" in web.read(live_call(agent, {"type": "call.started"}))
    assert "Nothing was said" in web.read(graded_call(agent))


def test_the_timeline_shows_what_went_wrong_on_the_line(account, web):
    agent = account.agent()
    path = live_call(
        agent,
        caller("Are you open on Monday?", at=NOON, ended_at=NOON + 2, language="en"),
        agent_says("We are open from", at=NOON + 12, ended_at=NOON + 13, interrupted=True, language="en"),
        {"type": "error", "message": "Transcriber lost", "code": "stt"},
        caller("¿Habla usted español, por favor?", at=NOON + 14, language="es"),
    )
    assert agent.post(delivery({"type": "tool.returned"})).status_code >= 400
    agent.send(delivery(caller("Quiero una", final=False)))
    shown = words_of(web.read(path))
    for expected in (
        "0:12 Dead air. 10.0 s of silence before this turn; 6 s is allowed. Provisional",
        "We are open from Interrupted",
        "Platform error. Transcriber lost stt",
        "Now in Spanish",
        "Quiero una Partial",
        "Gap in the log. A malformed message was refused",
    ):
        assert expected in shown


def test_a_claim_with_no_tool_and_a_corrected_one_say_so(account, web):
    agent = account.agent()
    alone = graded_call(agent, caller("Please book Thursday."), agent_says(CLAIM))
    assert "No tool ran for this" in web.read(alone)
    owned_up = graded_call(agent, *FALSE_CLAIM, agent_says("Sorry, that booking failed."), call_id="c2")
    shown = words_of(web.read(owned_up))
    assert "Corrected later" in shown
    assert "False claim, corrected −0.15" in shown
    assert "needs a call back" not in shown


def test_a_withheld_whisper_and_the_box_give_the_cause(account, web):
    shown = words_of(web.read(live_call(account.agent(mode="observe"), *FALSE_CLAIM)))
    assert "Confidence none, a fixed rule Emotion not read Latency – Cost free" in shown
    assert "Not delivered: the agent is set to observe only" in shown
    assert "will be recorded but not delivered: the agent is set to observe only" in shown


def test_the_box_warns_of_a_holdout_and_of_a_platform_that_cannot_be_reached(account, web):
    agent = account.agent(holdout=0.5)
    for number in range(40):
        path = live_call(agent, caller("Hello."), call_id=f"c{number}")
        if agent.call(f"c{number}")["arm"] == "holdout":
            break
    assert "not delivered: this call is held out" in web.read(path)
    vapi = account.agent("vapi")
    vapi.send({"message": {"type": "status-update", "status": "in-progress", "call": {"id": "v"}}})
    assert "cannot be delivered yet" in web.read(f"/console/calls/{vapi.call()['id']}")


def test_no_page_shows_the_control_address(account, web, vendor):
    path = graded_call(account.agent(), *FALSE_CLAIM, control_url=f"{vendor.url}/control-secret")
    [(sealed,)] = account.sql(
        "SELECT data->>'address' FROM events WHERE call_id = %s AND type = 'control.offered'", path[-36:]
    )
    for part in ("", "?at=4", "/events", "/events?show=input"):
        markup = web.read(path + part)
        assert "control-secret" not in markup
        assert sealed[:40] not in markup
    assert '"has_control_address": true' in words_of(web.read(path))


def test_only_a_plain_origin_enters_the_policy(account, web, vendor):
    agent = account.agent()
    plain = web.get(live_call(agent, {"type": "recording", "url": f"{vendor.url}/a.wav"}))
    assert f"media-src 'self' {vendor.url};" in plain.headers["content-security-policy"]
    assert f'preload="none" src="{vendor.url}/a.wav"' in plain.text
    odd = web.get(live_call(agent, {"type": "recording", "url": f"{vendor.url}; script-src *"}, call_id="c2"))
    assert "media-src 'self';" in odd.headers["content-security-policy"]
    assert "<audio" not in odd.text


def test_the_log_and_the_input_are_paged(account, web):
    agent = account.agent()
    agent.send(*(delivery(each) for each in chatter(26)))
    path = graded_call(agent, *chatter(120)[26:])
    for address, on_the_first, on_the_second in (
        (f"{path}/events", "Caller said: Remark number 0.", "The call ended"),
        (f"{path}/events?show=input", "Remark number 24.", "Remark number 25."),
    ):
        first = web.read(address)
        second = web.read(re.search(r'href="([^"]+)" rel="next"', first)[1].replace("&amp;", "&"))
        assert on_the_first in first and on_the_second not in first
        assert on_the_second in second and 'rel="next"' not in second


def test_the_scenario_is_a_file_that_a_test_run_reads(account, web):
    response = web.get(graded_call(account.agent(), *FALSE_CLAIM) + "/scenario")
    assert response.headers["content-disposition"].endswith('.yaml"')
    assert len(yaml.safe_load(response.text)["scenarios"]) == 1


def test_a_replay_far_into_the_log_stops_at_its_event(account, web):
    agent = account.agent()
    path = graded_call(agent, *chatter(250))
    seq = next(each["seq"] for each in agent.events() if each["data"].get("turn_id") == "n220")
    for back in (0, 150, 1):
        shown = re.findall(r'id="turn-n(\d+)"', web.read(path, at=seq - back))
        assert shown == [str(number) for number in range(221 - back)]


def test_a_stream_sends_only_what_changed(account, web):
    agent = account.agent()
    path = live_call(agent, *chatter(500))
    with web.stream("GET", f"{path}/live") as response:
        lines = response.iter_lines()

        def until(text):
            return "".join(iter(lambda: "" if text in (line := next(lines)) else line + "\n", ""))

        assert "Remark number 100." in until('id="ledger"')
        agent.send(delivery(called(), returned(SUCCESS), agent_says("Anything else?")))
        assert "Remark number" not in until("Anything else?")


def test_a_deleted_agents_call_is_still_shown(account, web):
    agent = account.agent(name="Old desk")
    path = live_call(agent, caller("Hello."))
    assert account.api.delete(f"/v1/agents/{agent.id}").status_code == 204
    markup = web.read(path)
    assert "Old desk (deleted)" in markup
    assert "whisper-form" not in markup


def test_another_accounts_call_and_an_erased_one_are_not_found(account, stranger, web):
    theirs, ours = (graded_call(each.agent(), *FALSE_CLAIM) for each in (stranger, account))
    web.read(ours, at=3)
    assert account.api.delete(ours.replace("/console", "/v1")).status_code == 204
    assert {web.get(path + part).status_code for path in (theirs, ours) for part in PARTS} == {404}


def test_an_odd_address_gets_a_page(account, web):
    path = live_call(account.agent(), caller("Hello."))
    statuses = {
        "?at=": 200,
        f"?at={10**30}": 200,
        "?at=0": 422,
        "?at=soon": 422,
        "?around=%00%22": 200,
        "/events?cursor=-1": 422,
        f"/events?cursor={2**61}": 200,
        f"/events?show=input&cursor={2**61}": 200,
        "/events?show=all": 422,
        "/scenario": 409,
    }
    assert {part: web.get(path + part).status_code for part in statuses} == statuses


def test_a_call_whose_times_count_from_its_start_is_dated_as_in_the_list(account, web):
    agent = account.agent()
    path = graded_call(agent, {"type": "call.started", "at": 5})
    [listed] = account.api.get("/v1/calls").json()["data"]
    [shown] = re.findall(r'Began</dt><dd><time datetime="([^"]+)"', web.read(path))
    assert shown[:19] == listed["began_at"][:19] == listed["created_at"][:19]
