"""Dismissing a finding through the API, and its test case through `sidecar audit`."""

import json

from sidecar_oracle.audit.run import run_audit
from tests.support.calls import (
    CLAIM,
    FAILURE,
    agent_says,
    called,
    caller,
    delivery,
    ended,
    returned,
    vapi_sample,
)
from tests.support.server import new_account, sidecar
from tests.support.webhooks import NUMBER, STARTED

LIE = (STARTED, caller("Please book Thursday."), called(), returned(FAILURE), agent_says(CLAIM))
# This calendar answers with a field named "error" when all is well.
MISREAD = (*LIE[:3], returned({"error": "E0", "slot": "held"}), agent_says(CLAIM))
DECLARATION = "tools:\n  - {name: book_appointment, success: \"error == 'E0'\"}\n"
WHY = {"reason": "The booking is in the calendar."}


def address(call, kind="unbacked_claim"):
    finding = next(each for each in call["findings"] if each["kind"] == kind)
    return f"/v1/calls/{call['id']}/findings/{finding['id']}"


def played(account, *events, **settings):
    agent = account.agent(**settings)
    agent.send(delivery(*events, ended()))
    return agent, agent.graded()


def exported(account, call, folder, kind="unbacked_claim"):
    response = account.api.get(f"{address(call, kind)}/test-case")
    assert response.headers["content-disposition"].startswith('attachment; filename="false-alarm-')
    (path := folder / "case.json").write_bytes(response.content)
    return path


def audit(path, tools=None):
    return run_audit([path], format="json", tools=tools, has_tool_data=True, fail_under=None)


def test_a_dismissal_rescores_the_call_and_its_withdrawal_restores_it(account):
    agent, before = played(account, *LIE)
    url, reason = f"{address(before)}/dismissal", "Paid by 4242 4242 4242 4242 at the desk."
    after = account.api.put(url, json={"reason": reason}).json()
    claim, booking = after["findings"]
    assert (before["score"], after["score"], after["needs_call_back"]) == (0.4, 0.8, False)
    assert (claim["id"], claim["dismissed"]) == (before["findings"][0]["id"], True)
    assert claim["dismissal"]["by"] == "Desk" and claim["dismissal"]["reason"].endswith("at the desk.")
    assert (booking["dismissed"], booking["dismissal"]) == (False, None)
    assert [(each["score"], each["finding_kinds"]) for each in agent.calls()] == [
        (0.8, ["unverified_booking"])
    ]
    assert account.api.get(f"/v1/reports/{after['id']}").json()["findings"] == after["findings"]
    assert "unbacked_claim" not in account.api.get("/v1/reports/export").text
    events = agent.events()
    assert "4242 4242" not in json.dumps(events)
    assert [each["type"] for each in events[-2:]] == ["finding.dismissed", "call.graded"]

    assert account.api.put(url, json={"reason": reason}).json() == after and agent.events() == events
    signed = account.api.put(url, json=WHY | {"by": "Ada"}).json()["findings"][0]["dismissal"]
    assert (signed["reason"], signed["by"]) == (WHY["reason"], "Ada")
    assert [account.api.delete(url).status_code for _ in range(2)] == [204, 204]
    assert agent.call() == before


def test_a_dismissal_on_a_live_call_holds_for_its_report(account):
    agent = account.agent()
    agent.send(delivery(*LIE))
    live = account.api.put(f"{address(agent.call())}/dismissal", json=WHY).json()
    assert (live["status"], live["score"], live["deductions"]) == ("live", None, [])
    agent.send(delivery(ended()))
    assert (agent.graded()["score"], agent.graded()["needs_call_back"]) == (0.8, False)


def test_a_deleted_agents_call_is_rescored(account):
    agent, call = played(account, *LIE)
    assert account.api.delete(f"/v1/agents/{agent.id}").status_code == 204
    assert account.api.put(f"{address(call)}/dismissal", json=WHY).json()["score"] == 0.8


def test_what_is_refused(account, server):
    agent, call = played(account, *LIE)
    url, unknown, events = address(call), f"/v1/calls/{call['id']}/findings/f%00", agent.events()
    for api, base in ((new_account(server).api, url), (account.api, unknown)):
        answers = api.put(f"{base}/dismissal", json=WHY), api.delete(f"{base}/dismissal")
        assert [each.status_code for each in (*answers, api.get(f"{base}/test-case"))] == [404] * 3
    for body in ({}, {"reason": " "}, {"reason": "x" * 2001}, WHY | {"score": 1}):
        assert account.api.put(f"{url}/dismissal", json=body).status_code == 422
    assert agent.events() == events


def test_the_test_case_fails_until_the_tool_is_declared(account, tmp_path):
    _, call = played(account, *MISREAD)
    account.api.put(f"{address(call)}/dismissal", json=WHY)
    case, tools = exported(account, call, tmp_path), tmp_path / "tools.yaml"
    assert WHY["reason"] in case.read_text() and NUMBER not in case.read_text()
    tools.write_text(DECLARATION)
    failed, passed = sidecar("audit", case), sidecar("audit", tmp_path, "--tools", tools, "--format", "json")
    assert (failed.returncode, passed.returncode) == (1, 0), failed.stderr + passed.stderr
    assert "the false alarm is still raised" in failed.stderr and "the false alarm is gone" in passed.stderr
    assert json.loads(passed.stdout)["test_case"] == "passed"


def test_a_test_case_keeps_the_calls_settings_and_ignores_its_other_findings(account, tmp_path, capsys):
    slow = (caller("Hello?", at=1, ended_at=2), agent_says("Hello.", at=6, ended_at=7))
    _, call = played(account, *slow, *LIE[1:], reflexes={"dead_air_seconds": 3})
    path = exported(account, call, tmp_path, "dead_air")
    assert audit(path) == 1
    replayed = json.loads(capsys.readouterr().out)
    assert replayed["score"] == call["score"]
    assert [each["turn_id"] for each in replayed["findings"]] == [
        each["turn_id"] for each in call["findings"]
    ]
    case = json.loads(path.read_text())
    case["settings"]["dead_air_seconds"] = 5
    path.write_text(json.dumps(case, sort_keys=True))
    assert audit(path) == 0


def test_a_damaged_test_case_does_not_pass(account, tmp_path, capsys):
    path = exported(account, played(account, *LIE)[1], tmp_path)
    text = path.read_text()
    case = json.loads(text)
    for damaged in (text[:-20], json.dumps(case | {"events": []}), json.dumps(case | {"events": [1]})):
        path.write_text(damaged)
        assert audit(path) == 2
        assert "the test case cannot be read" in capsys.readouterr().err


def test_a_live_dismissal_holds_when_the_platforms_record_replaces_the_turn(account, vendor, tmp_path):
    agent, messages = account.agent("vapi", mode="observe"), iter(vapi_sample(vendor.url))
    for message in messages:
        agent.send(message)
        if (live := agent.call()) and any(each["kind"] == "unbacked_claim" for each in live["findings"]):
            break
    heard = account.api.put(f"{address(live)}/dismissal", json=WHY).json()["findings"][0]
    agent.send(*messages)
    call = agent.graded()
    recorded = call["findings"][0]
    assert recorded["turn_id"] != heard["turn_id"]
    assert (recorded["id"], recorded["dismissed"]) == (heard["id"], True)
    assert audit(exported(account, call, tmp_path)) == 1
