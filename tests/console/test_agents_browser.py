import re

import pytest
from playwright.sync_api import expect

from console.agents.settings import PARTS
from tests.support.calls import vapi_message
from tests.support.console import assert_accessible
from tests.support.populated import NOWHERE, POPULATED


def stored(agent):
    return agent.server.api.get(f"/v1/agents/{agent.id}").json()


def settings(page, agent, part):
    page.goto(f"/console/agents/{agent.id}/settings/{part}")


def submit(section):
    """Gives what was sent, once the page has dealt with the answer."""
    with section.page.expect_response(lambda response: response.request.method == "PATCH") as answered:
        section.get_by_role("button", name="Save").click()
    expect(section.locator("form")).not_to_have_attribute("aria-busy", "true")
    return answered.value


def save(section):
    response = submit(section)
    assert response.status == 200, response.text()
    return response.request.post_data_json


def confirm(page, verb):
    page.locator("#confirm").get_by_role("button", name=verb).click()


def test_connecting_a_platform_from_nothing_to_the_first_event(page, account):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/console/agents")
    page.get_by_role("link", name="Connect a platform").click()
    assert_accessible(page)
    page.get_by_role("link", name="Vapi").click()
    page.get_by_label("Name", exact=True).fill("Front desk")
    page.get_by_label("Webhook secret").fill("s3cret")
    page.get_by_text("More options").click()
    page.get_by_label("Signature algorithm").select_option("sha512")
    assert_accessible(page)
    page.get_by_role("button", name="Create agent").click()

    expect(page.locator("#status")).to_contain_text("Waiting for the first event")
    [made] = account.api.get("/v1/agents").json()["data"]
    assert (made["mode"], made["provider_options"]) == ("observe", {"algorithm": "sha512"})
    page.locator("#set-up").get_by_role("button", name="Copy Webhook URL").click()
    expect(page.locator("#toast")).to_have_text("Copied")
    url = page.evaluate("navigator.clipboard.readText()")
    assert url == made["webhook_url"]

    event = vapi_message("status-update", NOWHERE, status="in-progress")
    assert account.http.post(url, json=event, headers={"X-Vapi-Secret": "wrong"}).status_code == 401
    expect(page.locator("#refusals")).to_contain_text("Signature does not match")
    expect(page.locator("#status")).to_contain_text("Being refused")
    assert account.http.post(url, json=event, headers={"X-Vapi-Secret": "s3cret"}).status_code == 200
    expect(page.locator("#status")).to_contain_text("First event received")
    [call] = account.api.get("/v1/calls").json()["data"]
    link = page.get_by_role("link", name="Open the first call")
    expect(link).to_have_attribute("href", f"/console/calls/{call['id']}")
    assert_accessible(page)

    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#refusals")).to_contain_text("None.")
    page.locator("#check-1").check()
    page.get_by_role("button", name="Rotate the Webhook URL").click()
    confirm(page, "Rotate")
    expect(page.locator("#set-up")).not_to_contain_text(url)
    assert account.http.post(url, json=event).status_code == 401
    expect(page.locator("#refusals")).to_contain_text("Wrong or rotated token")
    page.reload()
    expect(page.locator("#check-1")).to_be_checked()


def test_saving_any_form_untouched_changes_nothing(page, account):
    agent = account.agent("retell", **POPULATED)
    before, saved = stored(agent), 0
    for part in PARTS:
        settings(page, agent, part)
        for section in page.locator("section:has(form[data-changes])").all():
            assert save(section) == {}
            saved += 1
    assert (saved, stored(agent)) == (22, before)


def test_editing_mode_holdout_and_memory(page, account):
    agent = account.agent("retell", **POPULATED)
    settings(page, agent, "general")
    page.get_by_label("Calls held out").fill("12.5")
    page.get_by_label("Coach").check()
    assert save(page.locator("#general")) == {"mode": "coach"}
    expect(page.locator(".heading")).to_contain_text("Coach mode")
    assert save(page.locator("#holdout")) == {"holdout": 0.125}
    page.get_by_label("Observe").check()
    assert save(page.locator("#general")) == {"mode": "observe"}

    settings(page, agent, "memory")
    page.get_by_label("Ledger", exact=True).check()
    page.get_by_label("Most tokens of history").fill("")
    save(page.locator("#memory"))
    assert stored(agent)["memory"] == agent.fields["memory"] | {"mode": "ledger", "max_tokens": None}

    settings(page, agent, "reflexes")
    page.get_by_label("The agent leaves the caller waiting").check()
    page.get_by_label("A tool fails").uncheck()
    assert save(page.locator("#reflexes")) == {"reflexes": {"disabled": ["tool_failed", "stop_calling"]}}


def test_choosing_what_is_redacted(page, account):
    agent = account.agent()
    settings(page, agent, "redaction")
    page.get_by_role("group", name="Keep out of storage").get_by_label("National ids").check()
    page.get_by_role("group", name="Keep from supervisor models").get_by_label("Your own words and").check()
    assert submit(page.locator("#redaction")).status == 422
    expect(page.locator("#redaction")).to_contain_text("needs terms or fields")
    page.get_by_role("textbox", name="Your own words").fill("gout\ntype 2 diabetes")
    save(page.locator("#redaction"))
    chosen = {"storage": ["national_id"], "models": ["custom"], "terms": ["gout", "type 2 diabetes"]}
    assert stored(agent)["redaction"] == chosen | {"fields": []}


def test_editing_guardrails_and_criteria_keeps_the_rest_as_they_were(page, account):
    agent = account.agent("retell", **POPULATED)
    settings(page, agent, "goals")
    page.get_by_role("button", name="Remove this guardrail").last.click()
    page.get_by_role("button", name="Add guardrail").click()
    page.keyboard.type("Never quote a price.")
    save(page.locator("#guardrails"))
    assert stored(agent)["guardrails"] == [POPULATED["guardrails"][0], "Never quote a price."]

    page.get_by_role("button", name="Add criterion").click()
    page.keyboard.type("Brevity")
    save(page.locator("#objective"))
    assert stored(agent)["criteria"] == [*agent.fields["criteria"], "Brevity"]
    page.get_by_label("What it means").last.fill("Short turns.")
    save(page.locator("#objective"))
    assert stored(agent)["criteria"][-1] == {"name": "Brevity", "description": "Short turns."}


def test_a_tools_fault_is_shown_at_its_field(page, account):
    agent = account.agent("retell", **POPULATED)
    settings(page, agent, "tools")
    page.get_by_role("button", name="Add tool").click()
    row = page.get_by_role("group", name="Tool", exact=True).last
    row.get_by_label("Tool name").fill("send_quote")
    row.get_by_label("Changes something").select_option("Yes")
    row.get_by_text("How to read its result").click()
    condition = row.get_by_label("It failed if")
    condition.fill("rc ==")
    assert submit(page.locator("#tools")).status == 422
    expect(condition).to_be_focused()
    expect(condition).to_have_accessible_error_message(re.compile("the failure condition"))
    assert_accessible(page)
    condition.fill("rc == 'N'")
    save(page.locator("#tools"))
    added = {"name": "send_quote", "writes": True, "failure": "rc == 'N'"}
    assert stored(agent)["tools"] == [*agent.fields["tools"], dict.fromkeys(agent.fields["tools"][0]) | added]


def test_secrets_and_models_are_set_and_removed_and_the_agent_deleted(page, account):
    agent = account.agent("retell", webhook_secret="old")
    settings(page, agent, "platform")
    page.get_by_label("Retell API key").fill("key")
    assert save(page.locator("#secrets")) == {"provider_api_key": "key"}
    expect(page.get_by_label("Retell API key")).to_have_value("")
    page.get_by_role("button", name="Remove Webhook secret").click()
    confirm(page, "Remove")
    expect(page.locator("#secret-webhook_secret")).to_contain_text("Not set")
    assert (stored(agent)["has_webhook_secret"], stored(agent)["has_provider_api_key"]) == (False, True)

    settings(page, agent, "model")
    page.get_by_label("Model address").fill(NOWHERE)
    page.get_by_text("More about the model").click()
    page.get_by_label("Parameters to set").fill('{"seed": 1, "top_k": 2}')
    save(page.locator("#upstream"))
    page.locator("#upstream").get_by_label("Parameters to set").fill('{"seed": 3}')
    save(page.locator("#upstream"))
    assert stored(agent)["upstream"]["extra_body"] == {"seed": 3}
    page.get_by_label("Model address").fill("")
    assert save(page.locator("#upstream")) == {"upstream": None}

    settings(page, agent, "general")
    page.get_by_role("button", name="Delete agent").click()
    confirm(page, "Delete agent")
    expect(page.get_by_text("No agents yet")).to_be_visible()
    assert account.api.get(f"/v1/agents/{agent.id}").status_code == 404


@pytest.mark.slow
def test_every_other_page_is_accessible(page, account):
    agent = account.agent("retell", **POPULATED | {"name": "x" * 200})
    account.api.patch(f"/v1/agents/{agent.id}", json={"preamble": "y" * 2000, "mode": "coach"})
    for tab in ("history", "connection?way=llm", *(f"settings/{part}" for part in PARTS)):
        page.goto(f"/console/agents/{agent.id}/{tab}")
        assert_accessible(page)
    page.goto("/console/agents")
    assert_accessible(page)
