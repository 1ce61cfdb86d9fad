import csv
import io

import pytest

from tests.support.calls import agent_says, caller, delivery, ended
from tests.support.campaigns import Campaign, numbers
from tests.support.factory import factory_agent
from tests.support.model_server import ModelServer


@pytest.fixture(scope="module")
def agent(server):
    with ModelServer() as model:
        yield factory_agent(server, model)


@pytest.fixture(scope="module")
def stranger(server):
    return server.client(server.run("keys", "create", "--account", "another caller").stdout.strip())


def listed(api, number):
    return api.get("/v1/do-not-call", params={"phone": number}).json()["data"]


def started(number):
    return {"type": "call.started", "caller_number": number}


def test_a_list_sent_twice_adds_nobody_and_keeps_its_order(agent):
    campaign = Campaign(agent, people := numbers(3))
    again = campaign.upload(json=people).json()
    assert (again["added"], [each["entry"] for each in again["duplicates"]]) == (0, [1, 2, 3])
    first = campaign.api.get(f"{campaign.url}/contacts", params={"limit": 2}).json()
    rest = campaign.api.get(f"{campaign.url}/contacts", params={"cursor": first["next_cursor"]}).json()
    assert [each["phone"] for each in first["data"] + rest["data"]] == people
    assert rest["next_cursor"] is None


def test_a_later_list_can_withdraw_a_consent(agent):
    campaign = Campaign(agent, people := numbers(2))
    campaign.upload(json=[{"phone": people[0], "consent": "withdrawn"}])
    assert [each["status"] for each in campaign.contacts()] == ["done", "waiting"]


def test_a_list_with_no_usable_row_is_refused_with_each_cause(agent):
    response = Campaign(agent, consent=None).upload(content="phone\n4155550134\n12\n")
    assert response.status_code == 422
    assert "line 2: no consent is recorded" in response.json()["detail"]
    assert [each["line"] for each in response.json()["problems"]] == [2, 3]


def test_the_export_carries_no_formula(agent):
    notes = ["=1+1", " @SUM(A1)", "\t-2+3", "a;=1+1", "x\r=1+1", "Zoë, plain"]
    people = numbers(len(notes))
    campaign = Campaign(
        agent, [{"phone": each, "=status": note} for each, note in zip(people, notes, strict=True)]
    )
    export = campaign.api.get(f"{campaign.url}/contacts.csv").content
    rows = list(csv.DictReader(io.StringIO(export.decode("utf-8-sig"))))
    expected = ["'=1+1", "'@SUM(A1)", "'-2+3", "a;'=1+1", "x =1+1", "Zoë, plain"]
    assert [row["variable_status"] for row in rows] == expected
    assert (rows[0]["phone"], rows[0]["status"]) == (f"'{people[0]}", "waiting")
    assert Campaign(agent).upload(content=export).json()["added"] == len(people)


def test_a_campaign_is_changed_only_in_ways_that_make_sense(server, agent):
    campaign = Campaign(agent)
    api, url = campaign.api, campaign.url
    assert "no contacts" in api.post(f"{url}/start").json()["detail"]
    changed = api.patch(url, json={"calls_per_minute": 2, "retries": {"machine_seconds": None}}).json()
    assert (changed["calls_per_minute"], changed["retries"]["machine_seconds"]) == (2, None)
    assert [api.patch(url, json=body).status_code for body in ({"consent": None}, {"name": ""})] == [422, 422]
    campaign.do("cancel")
    assert api.post(f"{url}/resume").status_code == campaign.upload(json=numbers(1)).status_code == 409
    assert (api.delete(url).status_code, api.get(url).status_code) == (204, 404)
    assert "factory" in api.post("/v1/campaigns", json={"name": "x", "agent_id": server.agent().id}).text


def test_without_twilio_a_campaign_pauses_and_names_the_setting(agent):
    view = Campaign(agent, numbers(1)).do("start").reaches("paused")
    assert "SIDECAR_TWILIO_ACCOUNT_SID" in view["detail"]
    assert view["progress"]["waiting"] == 1


def test_accounts_do_not_share_campaigns_or_lists(agent, stranger):
    campaign = Campaign(agent, people := numbers(1))
    campaign.api.post("/v1/do-not-call", json=people).raise_for_status()
    answers = [
        *(stranger.get(campaign.url + path) for path in ("", "/contacts", "/contacts.csv")),
        *(stranger.post(f"{campaign.url}/{path}") for path in ("contacts", "start", "pause", "cancel")),
        stranger.patch(campaign.url, json={}),
        stranger.delete(campaign.url),
        stranger.delete(f"/v1/do-not-call/{people[0]}"),
        stranger.post("/v1/campaigns", json={"name": "x", "agent_id": agent.id}),
    ]
    assert {each.status_code for each in answers} == {404}
    assert stranger.get("/v1/campaigns").json()["data"] == listed(stranger, people[0]) == []


def test_numbers_are_added_to_the_do_not_call_list_and_removed(server):
    api, [number] = server.api, numbers(1)
    upload = {"content": f"{number[2:]}\nnobody\n", "params": {"region": "US", "note": "By letter"}}
    added = api.post("/v1/do-not-call", **upload).json()
    assert (added["added"], added["problems"][0]["line"]) == (1, 2)
    assert api.post("/v1/do-not-call", **upload).json()["already_listed"] == 1
    assert api.get(f"/v1/do-not-call?phone={number}").json()["data"][0]["note"] == "By letter"
    assert [api.delete(f"/v1/do-not-call/{number}").status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize("fields", [{"mode": "observe"}, {"reflexes": {"disabled": ["stop_calling"]}}])
def test_an_opt_out_is_listed_with_its_event_and_outlives_the_call(server, fields):
    agent, [number] = server.agent(**fields), numbers(1)
    agent.send(delivery(started(number), caller("Stop calling me.")))
    [entry] = listed(server.api, number)
    server.api.delete(f"/v1/calls/{entry['call_id']}").raise_for_status()
    assert listed(server.api, number) == [entry]


def test_an_opt_out_waits_for_a_number_that_comes_after_the_end(server):
    agent, [number] = server.agent(), numbers(1)
    agent.send(delivery(caller("Never call me again.")), delivery(ended()), delivery(started(number)))
    assert listed(server.api, number)


@pytest.mark.parametrize(
    ("events", "is_listed"),
    [
        ([caller("Stop calling me", final=False), ended()], True),
        ([caller("Don't call me", final=False), caller("Don't call me before ten."), ended()], False),
        ([agent_says("Just say stop calling me.")], False),
        ([caller("No more calls, please.")], True),
        ([caller("I don't want to be called again.")], True),
        ([caller("I don't want to be called at work.")], False),
        ([caller("Remove my phone number from your database.")], True),
        ([caller("Just unsubscribe me.")], True),
        ([caller("I have no more calls today, so go ahead.")], False),
        ([caller("Take me off the waiting list.")], False),
        ([caller("Take me off your waiting list.")], False),
    ],
)
def test_what_counts_as_an_opt_out(server, events, is_listed):
    [number] = numbers(1)
    server.agent().send(delivery(started(number)), *map(delivery, events))
    assert bool(listed(server.api, number)) == is_listed


def test_deleting_an_agent_cancels_its_campaigns_and_no_others(server):
    doomed, kept = (Campaign(server.agent("factory"), [{"phone": each}]) for each in numbers(2))
    server.api.delete(f"/v1/agents/{doomed.view()['agent_id']}").raise_for_status()

    assert (doomed.view()["status"], doomed.view()["detail"]) == ("cancelled", "the agent has been deleted")
    assert [each["outcome"] for each in doomed.contacts()] == ["cancelled"]
    assert server.api.post(f"{doomed.url}/start").status_code == 409
    assert kept.view()["status"] == "draft"


def test_a_consent_at_an_hour_that_no_day_has_is_a_problem_of_its_row(server):
    good, late, last = numbers(3)
    sheet = f"phone,consent_at\n{good},2025-01-31 9:00\n{late},2025-01-31 25:00\n{last},9999-12-31 99:99"
    added = Campaign(server.agent("factory")).upload(content=sheet).json()

    assert (added["added"], [each["line"] for each in added["problems"]]) == (1, [3, 4])
