import html
import re

import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.console import HOSTILE, assert_accessible
from tests.support.receiver import Receiver
from tests.support.webhooks import Account, asking_for_a_person

ALL = "/console/settings/webhooks"


@pytest.fixture
def owner(account):
    with Account(account, account.api) as owner:
        yield owner


def press(page, name, within="main"):
    page.locator(within).get_by_role("button", name=name, exact=True).click()


def test_a_webhook_is_added_and_signs_with_the_secret_that_was_shown(page, account):
    page.goto(ALL)
    press(page, "Add a webhook")
    page.get_by_label("Address").fill("ftp://127.0.0.1/hook")
    press(page, "Add")
    expect(page.get_by_label("Address")).to_have_attribute("aria-invalid", "true")
    assert_accessible(page)
    with Receiver() as receiver:
        page.get_by_label("Address").fill(receiver.url)
        page.get_by_label("Name", exact=True).fill(HOSTILE)
        page.get_by_label("Call graded").uncheck()
        press(page, "Add")
        expect(shown := page.locator("#secret code")).to_contain_text("whsec_")
        secret = shown.inner_text()
        press(page, "Done")
        page.get_by_role("link", name=HOSTILE).click()
        expect(page.get_by_text("Nothing has been sent yet")).to_be_visible()
        press(page, "Send a test")
        expect(page.locator(".delivery > summary")).to_contain_text("Delivered")
    [request] = receiver.requests
    assert Webhook(secret).verify(request.body, request.headers)["type"] == "webhook.test"
    [made] = account.api.get("/v1/webhooks").json()["data"]
    assert (len(made["events"]), "call.graded" in made["events"], made["agents"]) == (5, False, None)


def test_a_webhook_is_edited_rotated_disabled_and_deleted(page, owner):
    agent, hook = owner.agent(name=HOSTILE), owner.hook()
    page.goto(f"{ALL}/{hook.id}")
    press(page, "Edit")
    page.get_by_label("Format").select_option("slack")
    page.get_by_text("Agents and timing").click()
    page.get_by_label(HOSTILE).check()
    press(page, "Save")
    expect(page.locator(".facts")).to_contain_text("Slack message")
    assert (hook.shown()["agents"], hook.shown()["url"]) == ([agent.id], hook.fields["url"])

    press(page, "Rotate the secret")
    press(page, "Rotate")
    expect(page.locator("#secret code")).to_contain_text("whsec_")
    press(page, "Done")
    expect(page.locator(".facts")).to_contain_text("An earlier secret signs too")

    press(page, "Disable")
    press(page, "Disable", "#confirm")
    expect(page.locator("#health .badge")).to_have_text("Disabled")
    press(page, "Enable")
    expect(page.locator("#health .badge")).to_have_text("Enabled")
    press(page, "Delete")
    press(page, "Delete", "#confirm")
    expect(page.get_by_text("No webhooks yet")).to_be_visible()


def test_a_failed_delivery_shows_its_attempts_and_is_sent_again(page, owner):
    hook = owner.hook("call.human_request", description=HOSTILE)
    hook.answer((410, {}), (200, {}))
    page.goto(f"{ALL}/{hook.id}")
    owner.agent(name=HOSTILE).send(asking_for_a_person())
    expect(page.locator("#health")).to_contain_text("The endpoint answered 410 Gone.")
    page.get_by_text("Caller asks for a person").locator("visible=true").last.click()
    expect(page.locator(".delivery li")).to_contain_text("the endpoint answered 410")
    assert_accessible(page)
    press(page, "Enable")
    press(page, "Send again")
    expect(page.locator(".delivery li").nth(1)).to_contain_text("accepted with 200")


def test_deliveries_are_filtered_and_paged(web, owner):
    hook = owner.hook()
    hook.answer((500, {}), (200, {}))
    failed, _, _ = (hook.test()["id"] for _ in range(3))
    path = f"{ALL}/{hook.id}"
    assert re.findall(r'id="delivery-([^"]+)', web.read(path, status="failed")) == [failed]
    assert "No delivery matches" in web.read(path, type="call.graded")
    older = re.search(r'href="([^"]+)" rel="next"', web.read(path, limit=2))[1]
    assert re.findall(r'id="delivery-([^"]+)', web.read(html.unescape(older))) == [failed]
    assert web.get(path, params={"status": "lost"}).status_code == 422
    assert hook.fields["secret"] not in web.read(path) + web.read(ALL)


def test_another_accounts_webhook_is_not_found(web, stranger):
    with Account(stranger, stranger.api) as other:
        hook = other.hook()
        assert hook.id not in web.read(ALL)
        for accept in ("text/html", "text/event-stream"):
            assert web.get(f"{ALL}/{hook.id}", headers={"Accept": accept}).status_code == 404


def test_a_wrong_value_that_was_folded_away_is_shown_on_saving(page, owner):
    page.goto(f"{ALL}/{owner.hook().id}")
    press(page, "Edit")
    fold, wait = page.get_by_text("Agents and timing"), page.get_by_label("Seconds before a false claim")
    fold.click()
    wait.fill("900")
    fold.click()
    expect(wait).to_be_hidden()
    press(page, "Save")
    expect(wait).to_be_visible()
