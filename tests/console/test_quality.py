"""Scores and lift, on a server with no model."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from console.quality.verdicts import LIFT
from tests.support.console import HOSTILE, assert_accessible
from tests.support.directives import Coached, lies
from tests.support.reading import links, part, words
from tests.support.scored import add_calls

HOME = "/console/quality"
PAGES = [HOME, *(f"{HOME}/{name}" for name in ("calls", "review", "lift", "test-runs"))]
LIED = {"deterministic_score": 0.4, "finding_kinds": ["unbacked_claim"]}


def checked(score):
    return {"score": score, "score_source": "deterministic"}


def judged(label, score, polite):
    criteria = f'{{"Is polite & brief": "{polite}"}}'
    return {
        "score": score,
        "score_source": "judged",
        "label": label,
        "judge_status": "done",
        "criteria_labels": criteria,
    }


@pytest.fixture
def scored(account):
    agent = account.agent(name=HOSTILE, criteria=["Is polite & brief", HOSTILE], holdout=0.2)
    add_calls(account, agent.id, 5, "supervised", directive_version=1, **checked(1))
    add_calls(account, agent.id, 1, "holdout", **checked(0.4))
    add_calls(account, agent.id, 3, "supervised", directive_version=2, **judged("great", 0.8, "ok"))
    add_calls(account, agent.id, 1, "supervised", directive_version=2, **judged("poorly", 0.1, "great"))
    add_calls(account, agent.id, 2, "supervised", judge_status="failed")
    return agent


def listed(web, address):
    return web.read(address).count('<tr id="call-')


def test_each_empty_page_says_what_to_do(web):
    scores, calls, review, lift, runs = (words(web.read(path)) for path in PAGES)
    assert "No call has been scored yet" in scores and "No ended call matches" in calls
    assert "this server has none" in review and "SIDECAR_JUDGE_MODEL" in review
    assert "Set a holdout in an agent's settings" in lift
    assert "sidecar test examples/scenarios.yaml --paired" in runs


def test_with_no_judge_the_buckets_work_and_the_labels_are_explained(account, web):
    Coached(account).graded(lambda _: lies())
    html = web.read(HOME)
    assert "100% of calls scored 0.4 to 0.5" in part(html, "buckets")
    assert "Labels come from a model that judges calls, and this server has none" in words(html, "labels")
    assert "False claim" in words(web.read(links(html, "buckets")[0]), "calls")


def test_the_figures_and_the_calls_that_each_links_to(web, scored):
    html = web.read(HOME)
    figures = words(html, "figures")
    assert figures.startswith("Mean score 0.79 95% interval:")
    assert (
        "checks on tools 6 Mean 0.90 Scored by the judge 4 Mean 0.62 Ungraded 2 The judge failed on 2"
        in figures
    )
    assert "Great 0.80 75% 3 Good 0.60 0% 0 OK 0.40 0% 0 Poorly 0.10 25% 1" in words(html, "labels")
    assert "Is polite & brief 4 calls 0.50" in words(html, "by-criterion")
    assert "Version 2 Read version 2 4 calls 0.62" in words(html, "by-version")
    assert "No directive 1 calls 0.40" in words(html, "by-version")
    assert links(html, "labels") == [f"{HOME}/review?label=great", f"{HOME}/review?label=poorly"]
    assert HOSTILE not in html

    def counts(card):
        return [listed(web, each) for each in links(html, card) if "/calls?" in each]

    assert counts("figures") == [10, 6, 4, 2]
    assert counts("buckets") == [1, 1, 1, 1, 3, 3, 3, 8]
    assert counts("by-criterion") == [4]
    assert counts("by-version") == [4, 5, 1]


def test_filters_narrow_the_figures_and_the_export(web, scored):
    for query, mean, rows in [
        ({"source": "deterministic"}, "0.90", 6),
        ({"criterion": "Is polite & brief"}, "0.50", 4),
        ({"agent": scored.id, "version": 1, "since": "2020-01-01", "until": ""}, "1.00", 5),
    ]:
        html = web.read(HOME, **query)
        assert words(html, "figures").startswith(f"Mean score {mean}")
        export = next(each for each in links(html) if "format=csv" in each)
        assert len(web.read(export).splitlines()) == 1 + rows


def test_several_agents_are_listed_before_their_versions_and_a_deleted_one_is_kept(account, web, scored):
    other = account.agent()
    add_calls(account, other.id, 2, "supervised", directive_version=1, **checked(0.5))
    account.api.delete(f"/v1/agents/{other.id}")
    assert "Deleted agent 2 calls 0.50" in words(web.read(HOME), "by-agent")
    assert "Version 1 2 calls 0.50" in words(web.read(HOME, agent=other.id), "by-version")
    assert "2 supervised calls" in words(web.read(f"{HOME}/lift", agent=other.id), "lift")


def test_a_call_counts_on_the_viewers_day_that_it_began(account, web):
    late = datetime(2025, 3, 1, 23, tzinfo=UTC)
    add_calls(account, account.agent().id, 1, "supervised", started_at=late, **checked(1))
    address = f"{HOME}/calls?since=2025-03-02&until=2025-03-02"
    assert listed(web, address) == 0
    web.cookies.set("sidecar_zone", "Asia/Tokyo")
    assert listed(web, address) == 1 and "2 Mar 2025, 08:00" in web.read(address)
    assert len(web.read(next(each for each in links(web.read(address)) if "csv" in each)).splitlines()) == 2
    assert account.api.get("/v1/reports", params={"until": "2025-04-01"}).json()["data"] == []
    assert "The first day is after the last" in web.read(HOME, since="2025-03-02", until="2025-03-01")


@pytest.mark.parametrize("path", PAGES)
def test_bad_values_and_another_accounts_agent_are_refused(web, stranger, path):
    for query in ("agent=x", "since=0001-01-01", f"version={2**31}", "source=x", "bucket=10", "label=x"):
        assert web.get(f"{path}?{query}").status_code == 422
    assert web.get(f"{path}?criterion=a%00b&review=overruled&version=0").status_code == 200
    assert web.get(path, params={"agent": stranger.agent().id}).status_code == 404


@pytest.mark.parametrize(
    ("measure", "interval", "verdict"),
    [
        ("score", None, "too_few"),
        ("score", (-0.01, 0.5), "unclear"),
        ("score", (0, 0.5), "unclear"),
        ("score", (0.01, 0.5), "better"),
        ("completion_rate", (-0.5, -0.01), "worse"),
        ("false_claim_rate", (-0.5, -0.01), "better"),
        ("standing_false_claim_rate", (0.01, 0.5), "worse"),
        ("outcome_posted_rate", (0.01, 0.5), "differs"),
    ],
)
def test_a_verdict_claims_no_more_than_its_interval(measure, interval, verdict):
    assert LIFT[measure].verdict(interval) == verdict


def test_lift_says_what_each_interval_shows(account, web):
    agent = account.agent(holdout=0.2)
    assert "A holdout is set" in words(web.read(f"{HOME}/lift"))
    add_calls(account, agent.id, 180, "supervised", outcome=5)
    add_calls(account, agent.id, 20, "supervised", **LIED)
    add_calls(account, agent.id, 20, "holdout", **LIED)
    assert "Too few calls Each arm needs 30" in words(web.read(f"{HOME}/lift"), "measure-score")

    add_calls(account, agent.id, 30, "holdout", completed=True)
    html = web.read(f"{HOME}/lift")
    assert words(html, "measure-false_claim_rate").endswith(
        "Supervised 10.0% 200 calls Held out 40.0% 50 calls Difference −30.0 points"
        " 95% interval: −45.7 to −14.7 Better With supervision it is likely 14.7 to 45.7 points lower."
    )
    assert "Worse" in words(html, "measure-completion_rate")
    assert "No clear difference" in words(html, "measure-standing_false_claim_rate")
    assert "Too few calls" in words(html, "measure-outcome")
    assert "20 supervised and 50 held-out calls have no outcome" in words(html)


def test_from_a_filter_to_a_buckets_calls_and_on_to_lift(account, page, scored):
    page.goto(HOME)
    assert_accessible(page)
    page.get_by_label("Scored by").select_option("judged")
    expect(page.locator("#figures")).to_contain_text("0.62")
    assert page.url.endswith("?source=judged")
    page.get_by_role("link", name="of calls scored 0.9 to 1.0").click()
    expect(page.locator("#calls tbody tr")).to_have_count(3)
    assert_accessible(page)
    for arm in ("supervised", "holdout"):
        add_calls(account, scored.id, 30, arm)
    page.get_by_role("link", name="Lift").click()
    expect(page.locator("#measure-score")).to_contain_text("No clear difference")
    assert_accessible(page)
