from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.support.calls import caller, delivery, ended
from tests.support.console import HOSTILE, assert_accessible
from tests.support.reading import words_of
from tests.support.retention import kept, stored_for
from tests.support.waiting import eventually

USAGE = "/console/settings/usage"


def agree(page, verb):
    page.locator("#confirm").get_by_role("button", name=verb).click()


def used(account, agent, role, model, *, calls, cost=0, unpriced=0, days_ago=0):
    day = datetime.now(UTC).date() - timedelta(days_ago)
    row = (agent.id, day, role, model, calls, unpriced, 1000 * calls, 100 * calls, cost)
    account.sql("INSERT INTO model_usage VALUES (%s, %s, %s, %s, %s, %s, 0, %s, 0, %s, %s)", *row)


def test_a_new_account_is_told_what_each_tab_is_for(web):
    assert "Desk This session" in words_of(web.read("/console/settings"))
    assert "The last permanent admin key cannot be revoked" in web.read("/console/settings")
    assert "Nothing was used in these days" in web.read(USAGE)
    assert "Calls are kept for ever" in web.read("/console/settings/retention")
    assert "No webhooks yet" in web.read("/console/settings/webhooks")


@pytest.mark.parametrize(
    "address",
    [
        "?cursor=nonsense",
        "/usage?until=9999-12-31",
        "/usage?agent=x",
        "/retention?days=0",
        "/retention?days=99999999999",
    ],
)
def test_a_bad_address_is_explained(web, address):
    response = web.get(f"/console/settings{address}")
    assert (response.status_code, "This address cannot be shown" in response.text) == (422, True)


def test_a_key_is_shown_once_and_revoking_this_sessions_signs_out(page, account):
    page.goto("/console/settings")
    page.get_by_role("button", name="Create a key").click()
    page.get_by_label("Name").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(shown := page.locator("#made-key code")).to_contain_text("sco_")
    key = shown.inner_text()
    page.get_by_role("button", name="Done").click()
    expect(shown).to_be_empty()
    expect(page.get_by_role("rowheader").first).to_have_text(HOSTILE)
    assert_accessible(page)

    page.get_by_role("row", name="This session").get_by_role("button", name="Revoke").click()
    expect(page.locator("#confirm")).to_contain_text("you will be signed out")
    agree(page, "Revoke")
    page.get_by_label("API key", exact=True).fill(key)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Settings").click()
    expect(page.get_by_role("row", name="Desk")).to_contain_text("Revoked")
    assert account.api.get("/v1/keys").status_code == 401


def test_usage_is_summed_by_agent_role_and_day_with_unknown_costs_and_tests_apart(web, account, stranger):
    desk, sales = account.agent(name="Desk"), account.agent(name="Sales")
    desk.send(delivery({"type": "call.started", "at": 1e9}, caller("Hi", at=1e9), ended(at=1e9 + 90)))
    used(account, desk, "oracle", "scripted", calls=10, cost=1.5)
    used(account, desk, "talker", "big", calls=2, cost=4, days_ago=1)
    used(account, sales, "judge", "local", calls=3, unpriced=3)
    used(account, desk, "test:caller", "small", calls=7, cost=0.25)
    used(stranger, theirs := stranger.agent(), "oracle", "theirs", calls=1, cost=99)

    shown = words_of(web.read(USAGE))
    assert "Supervised minutes 1.5 in 1 call Model calls 15 Tokens 16,500 Model cost At least $5.50" in shown
    assert "Desk 1 1.5 12 12,000 1,200 $5.50 Sales 0 0.0 3 3,000 300 Unknown" in shown
    assert "Scripted model 10 10,000 1,000 $1.50" in shown
    assert "1 1.5 13 13,000 1,300 At least $1.50" in shown
    # The daily caps count test runs, and not the agent's own model.
    assert "Desk $1.75 · no cap 17 · no cap" in shown
    assert "Model calls 7 Tokens 7,700 Model cost $0.25" in words_of(web.read(USAGE, test=True))
    assert "Model cost Unknown" in words_of(web.read(USAGE, agent=sales.id))
    for agent_id in (theirs.id, uuid4()):
        assert web.get(USAGE, params={"agent": str(agent_id)}).status_code == 404


def test_caps_are_set_and_lifted_beside_todays_spend(page, account):
    agent = account.agent(name=HOSTILE, caps={"model_calls_per_call": 5})
    used(account, agent, "oracle", HOSTILE, calls=10, cost=1.5)
    page.goto(USAGE)
    page.get_by_role("button", name="Edit the caps").click()
    page.get_by_label("Dollars a day").fill("1.25")
    page.get_by_label("Model calls a call").clear()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#caps")).to_contain_text("$1.50 of $1.25")
    expect(page.locator("#caps")).to_contain_text("Cap reached")
    caps = account.api.get(f"/v1/agents/{agent.id}").json()["caps"]
    assert {name: cap for name, cap in caps.items() if cap is not None} == {"per_day": 1.25}
    assert_accessible(page)


def test_retention_is_saved_only_after_its_cost_is_shown_and_confirmed(page, account):
    agent = account.agent()
    stored_for(40, agent, "old")
    stored_for(3, agent, "young")
    page.goto("/console/settings/retention")
    page.get_by_label("Days to keep a call").fill("30")
    page.get_by_role("button", name="Review").click()
    expect(page.locator("#review")).to_contain_text("would erase 1 call now, and leave 1 call")
    assert_accessible(page)
    page.get_by_role("button", name="Erase 1 call and save").click()
    agree(page, "Go back")
    assert account.api.get("/v1/retention").json()["days"] is None

    page.get_by_role("button", name="Erase 1 call and save").click()
    agree(page, "Erase")
    expect(page.get_by_role("heading", name="Calls are erased after 30 days")).to_be_visible()
    eventually(lambda: kept(agent) == {"young"})
    page.get_by_role("button", name="Keep calls for ever").click()
    expect(page.get_by_role("heading", name="Calls are kept for ever")).to_be_visible()


@pytest.mark.parametrize("query", ["since=2026-02-02&until=2026-01-01", "since=8000-01-01"])
def test_days_in_the_wrong_order_are_explained_beside_the_form(web, query):
    assert "The first day is after the last, so" in web.get(f"/console/settings/usage?{query}").text
