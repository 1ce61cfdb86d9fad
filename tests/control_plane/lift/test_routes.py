import json
from datetime import UTC, datetime
from statistics import mean, variance
from uuid import uuid4

import pytest

from grading.intervals import Sample
from grading.lift import Stratum
from grading.lift import lift as lift_of
from tests.support.calls import (
    CLAIM,
    SUCCESS,
    agent_says,
    called,
    caller,
    delivery,
    ended,
    failed_booking,
    returned,
)
from tests.support.scored import add_calls

MEASURES = ("score", "false_claim_rate", "standing_false_claim_rate", "completion_rate", "outcome")


@pytest.fixture(scope="module")
def stranger(server):
    return server.client(server.run("keys", "create", "--account", "a clinic with a holdout").stdout.strip())


def lift(api, **params):
    response = api.get("/v1/objective/lift", params=params)
    assert response.status_code == 200, response.text
    return response.json()


def test_with_no_holdout_every_measure_says_not_enough_calls(server):
    report = lift(server.api, agent=server.agent().id)
    assert report["calls"] == {"supervised": 0, "holdout": 0}
    for name in MEASURES:
        assert (report[name]["status"], report[name]["interval"]) == ("not enough calls", None)
        assert report[name]["holdout"] == {"calls": 0, "compared": 0, "mean": None}


def test_each_measure_is_supervised_less_holdout(server):
    agent = server.agent()
    lied = {"deterministic_score": 0.4, "finding_kinds": ["dead_air", "unbacked_claim"], "outcome": 0}
    add_calls(
        server, agent.id, 180, "supervised", completed=True, outcome=50, score=0.1, score_source="judged"
    )
    add_calls(server, agent.id, 20, "supervised", **lied)
    add_calls(server, agent.id, 30, "holdout", completed=True, outcome=50, finding_kinds=["dead_air"])
    add_calls(server, agent.id, 20, "holdout", needs_call_back=True, **lied)

    report = lift(server.api, agent=agent.id)

    assert [report[name]["difference"] for name in MEASURES] == pytest.approx([0.18, -0.3, -0.4, 0.3, 15])
    for name in MEASURES:
        low, high = report[name]["interval"]
        assert (
            report[name]["status"] == "measured"
            and low < report[name]["difference"] < high
            and low * high > 0
        )
    assert report["score"]["holdout"] == {"calls": 50, "compared": 50, "mean": pytest.approx(0.76)}
    arms = [[50] * 180 + [0] * 20, [50] * 30 + [0] * 20]
    unsummed = Stratum(*(Sample(len(each), mean(each), variance(each), 0, 50) for each in arms))
    assert report["outcome"]["interval"] == pytest.approx(lift_of([unsummed], is_bounded=False).interval)
    assert report["warning"] is None


def test_only_randomised_production_calls_that_have_ended_count(server):
    agent = server.agent()
    for arm, columns in [
        ("supervised", {}),
        ("supervised", {"holdout_share": 0}),
        ("holdout", {"holdout_share": 1}),
        ("holdout", {"is_test": True}),
        ("holdout", {"deterministic_score": None}),
        ("observed", {}),
        (None, {"holdout_share": None}),
    ]:
        add_calls(server, agent.id, 3, arm, **columns)
    assert lift(server.api, agent=agent.id)["calls"] == {"supervised": 3, "holdout": 0}


def test_missing_outcomes_are_counted_and_warned_of(server):
    agent = server.agent()
    add_calls(server, agent.id, 100, "supervised", outcome=3)
    add_calls(server, agent.id, 29, "holdout", outcome=1)
    add_calls(server, agent.id, 21, "holdout")

    report = lift(server.api, agent=agent.id)

    assert report["missing_outcomes"] == {"supervised": 0, "holdout": 21} and "biased" in report["warning"]
    assert (report["score"]["status"], report["outcome"]["status"]) == ("measured", "not enough calls")
    assert report["outcome_posted_rate"]["difference"] == pytest.approx(0.42)


def test_neither_a_changed_share_nor_a_mix_of_agents_makes_an_effect(server, stranger):
    first, second = (
        stranger.post("/v1/agents", json={"name": "A", "provider": "generic"}).json()["id"] for _ in "12"
    )
    for agent_id, share, score, supervised, held_out in [
        (first, 0.5, 0.9, 50, 50),
        (first, 0.1, 0.4, 180, 20),
        (second, 0.1, 0.1, 300, 10),
    ]:
        for arm, count in (("supervised", supervised), ("holdout", held_out)):
            add_calls(server, agent_id, count, arm, holdout_share=share, deterministic_score=score)

    whole, one = lift(stranger), lift(stranger, agent=first)

    assert [whole["calls"]["holdout"], one["calls"]["holdout"]] == [80, 70]
    assert [whole["score"]["difference"], one["score"]["difference"]] == pytest.approx([0, 0])


def test_a_time_range_includes_its_start_and_not_its_end(server):
    agent = server.agent()
    for day in (1, 2, 4):
        add_calls(server, agent.id, day, "holdout", created_at=datetime(2025, 3, day, tzinfo=UTC))
    ranges = [{"since": "2025-03-02"}, {"until": "2025-03-04T01:00:00+01:00"}]
    assert [lift(server.api, agent=agent.id, **each)["calls"]["holdout"] for each in ranges] == [6, 3]


def test_a_deleted_agent_keeps_its_lift_as_it_keeps_its_distribution(server, stranger):
    agent = server.agent()
    add_calls(server, agent.id, 2, "holdout", score=1)
    assert server.api.delete(f"/v1/agents/{agent.id}").status_code == 204
    assert lift(server.api, agent=agent.id, since="2025-03-01T00:00+20:00")["calls"]["holdout"] == 2
    assert server.api.get("/v1/objective/distribution", params={"agent": agent.id}).json()["calls"] == 2
    assert stranger.get("/v1/objective/lift", params={"agent": agent.id}).status_code == 404


def test_the_largest_and_smallest_outcomes_can_be_summed(server):
    agent = server.agent()
    for arm, outcome in [
        ("supervised", 1e12),
        ("supervised", -1e12),
        ("holdout", 5e-324),
        ("holdout", 1e-300),
    ]:
        add_calls(server, agent.id, 20, arm, outcome=outcome)
    low, high = lift(server.api, agent=agent.id)["outcome"]["interval"]
    assert -1e12 < low < 0 < high < 1e12


@pytest.mark.parametrize(
    "params", [{"agent": "mine"}, {"until": "yesterday"}, {"since": "2025-03-02", "until": "2025-03-01"}]
)
def test_a_bad_query_names_its_field(server, params):
    response = server.api.get("/v1/objective/lift", params=params)
    assert response.status_code == 422 and response.json()["detail"].startswith(next(iter(params)))


@pytest.fixture
def agent(server):
    agent = server.agent(holdout=0.5)
    agent.send(delivery(caller("Please book Thursday."), called(), returned(SUCCESS), agent_says(CLAIM)))
    return agent


def outcome_url(agent):
    return f"/v1/calls/{agent.call()['id']}/outcome"


def posted(agent):
    return [event["data"]["value"] for event in agent.events() if event["type"] == "outcome.posted"]


def test_the_latest_outcome_stands_and_a_repeat_adds_nothing(server, agent):
    url = outcome_url(agent)
    for method, value, kept in [
        ("PUT", None, None),
        ("PUT", True, 1),
        ("POST", 1, 1),
        ("POST", -12.5, -12.5),
        ("PUT", False, 0),
        ("PUT", None, None),
    ]:
        assert server.api.request(method, url, json={"value": value}).json()["value"] == kept
        assert agent.call()["outcome"] == kept
    assert posted(agent) == [1, -12.5, 0, None]


def test_real_calls_and_their_outcomes_reach_the_report_until_erased(server, agent):
    url = outcome_url(agent)
    agent.send(
        delivery(ended()), failed_booking(call_id="c2"), delivery(agent_says(CLAIM), ended(), call_id="c2")
    )
    honest, false = agent.graded("c1"), agent.graded("c2")
    server.api.put(url, json={"value": 80})

    def totals():
        report = lift(server.api, agent=agent.id)
        arms = [(report[name]["supervised"], report[name]["holdout"]) for name in MEASURES]
        return [sum(arm["calls"] * (arm["mean"] or 0) for arm in pair) for pair in arms]

    assert totals() == pytest.approx([honest["score"] + false["score"], 1, 1, 1, 80])
    assert agent.call("c1")["score"] == honest["score"]
    server.api.delete(f"/v1/calls/{honest['id']}")
    assert totals() == pytest.approx([false["score"], 1, 1, 0, 0])
    assert server.api.put(url, json={"value": 80}).status_code == 404


def test_a_bad_outcome_is_refused_with_its_cause(server, agent):
    url = outcome_url(agent)
    for body, cause in [
        ({}, "value: Field required"),
        ({"value": "12"}, "value: must be a number, true, false or null"),
        ({"value": [1]}, "value: must be a number"),
        ({"value": 1e13}, "value: must be a finite number from -1,000,000,000,000 to"),
        ({"value": -(10**30)}, "value: must be a finite number"),
        ({"value": float("nan")}, "value: must be a finite number"),
        ({"value": float("inf")}, "value: must be a finite number"),
        (12, "should be an object"),
        ({"value": 1, "currency": "EUR"}, "currency"),
    ]:
        response = server.api.put(url, content=json.dumps(body))
        assert response.status_code == 422 and cause in response.json()["detail"], response.text
    for broken in (b"", b'{"value": 1', b"\xff", b"[" * 5000):
        response = server.api.put(url, content=broken)
        assert response.status_code == 400 and "JSON" in response.json()["detail"], response.text
    assert posted(agent) == []


def test_another_account_sees_nothing_and_posts_nothing(server, stranger, agent):
    url, before = outcome_url(agent), lift(stranger)
    add_calls(server, agent.id, 5, "holdout")
    assert lift(stranger) == before
    for agent_id in (agent.id, str(uuid4())):
        assert stranger.get("/v1/objective/lift", params={"agent": agent_id}).status_code == 404
    assert stranger.put(url, json={"value": 1}).status_code == 404
    assert server.http.put(url, json={"value": 1}).status_code == 401
    assert server.http.get("/v1/objective/lift").status_code == 401
