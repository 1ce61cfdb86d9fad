"""What the shared scripts do when things are slow, out of order or gone."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.call_page import FALSE_CLAIM, graded_call, live_call
from tests.support.calls import agent_says, delivery
from tests.support.console import tab

SOON = 12_000


def end_sessions(account):
    account.sql("UPDATE api_keys SET revoked_at = now() WHERE account_id = %s", account.account_id)


def test_a_form_that_leads_elsewhere_is_not_sent_again_while_the_next_page_loads(account, page):
    page.goto("/console/agents/new?platform=vapi")
    # An answer with no content leaves the browser where it is, as a slow page does.
    page.route("**/connection", lambda route: route.fulfill(status=204))
    page.get_by_label("Name", exact=True).fill("Front desk")
    with page.expect_response("**/connection"):
        page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    page.wait_for_timeout(1000)
    assert len(account.api.get("/v1/agents").json()["data"]) == 1


def test_what_is_typed_while_a_form_is_being_saved_is_kept(account, page):
    agent, held = account.agent(), []
    page.goto(f"/console/agents/{agent.id}/settings/general")
    page.route("**/console/api/**", lambda route: held.append(route))
    name = page.get_by_label("Name", exact=True)
    name.fill("Front")
    with page.expect_request("**/console/api/**"):
        name.press("Enter")
    name.press_sequentially(" desk")
    held[0].continue_()
    expect(page.get_by_role("heading", level=1)).to_have_text("Front")
    expect(name).to_have_value("Front desk")

    page.unroute("**/console/api/**")
    name.fill("Test agent")
    name.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Test agent")


def test_a_live_page_says_that_its_session_has_ended(account, page):
    with page.expect_response("**/live?*"):
        page.goto("/console/calls?status=live")
    end_sessions(account)
    expect(page.get_by_role("link", name="Sign in again")).to_be_visible(timeout=SOON)
    expect(page.get_by_text("Trying again")).to_be_hidden()


def test_a_form_sent_after_the_session_keeps_its_text_and_offers_to_sign_in(account, page):
    page.goto("/console/agents/new?platform=vapi")
    page.get_by_label("Name", exact=True).fill("Front desk")
    page.context.clear_cookies(name="sidecar_session")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("session has ended")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Front desk")
    page.get_by_role("link", name="Sign in again").click(timeout=SOON)
    page.get_by_label("API key", exact=True).fill(account.key)
    with page.expect_navigation(url=re.compile(r"/agents/new\?platform=vapi$")):
        page.keyboard.press("Enter")


def test_signing_out_of_a_session_that_has_ended_leaves_the_page(account, page):
    page.goto("/console/settings")
    end_sessions(account)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key", exact=True)).to_be_visible(timeout=SOON)


@pytest.mark.parametrize("path", ["/console/directives/{}", "/console/agents/{}/connection"])
def test_a_live_page_says_that_its_agent_has_been_deleted(account, page, path):
    agent = account.agent()
    with page.expect_response("**/live"):
        page.goto(path.format(agent.id))
    page.wait_for_timeout(500)
    assert account.api.delete(f"/v1/agents/{agent.id}").is_success
    expect(page.get_by_text("has been deleted")).to_be_visible(timeout=SOON)


def test_a_slow_refresh_does_not_undo_a_live_update(account, page):
    agent = account.agent()
    path = live_call(agent, agent_says("Hello."))
    with page.expect_response("**/live*"):
        page.goto("/console/calls?status=live")
    held = []
    page.route("**/calls?status=live", lambda route: held.append((route, route.fetch())))
    page.get_by_role("searchbox").press("Enter")
    while not held:
        page.wait_for_timeout(50)
    agent.send(delivery(agent_says("Hello."), call_id="newcomer"))
    expect(page.get_by_role("link", name="newcomer")).to_be_visible()

    page.evaluate("document.title = ''")
    route, response = held[0]
    route.fulfill(response=response)
    expect(page).to_have_title(re.compile("Calls"))
    expect(page.get_by_role("link", name="newcomer")).to_be_visible(timeout=SOON)
    expect(page.locator(f'a[href="{path}"]')).to_be_visible()


def test_a_change_that_cannot_be_shown_says_so(account, page):
    path = graded_call(account.agent(), *FALSE_CLAIM)
    page.goto(path)
    page.route(f"**{path}", lambda route: route.abort())
    page.get_by_role("button", name="Mark as called back").click()
    expect(page.locator("#toast")).to_have_text(
        "Marked as called back. Reload the page to see the change.", timeout=SOON
    )


def test_the_first_visit_is_in_the_viewers_zone_and_stays_so(browser, account):
    agent = account.agent()
    live_call(agent, agent_says("Hello."))
    with tab(browser, account.url, account.key, timezone_id="Asia/Kolkata") as page:
        page.goto("/console/calls")
        expect(page.locator("#zone")).to_contain_text("Asia/")
        agent.send(delivery(agent_says("Hello."), call_id="newcomer"))
        expect(page.locator('time[datetime$="+05:30"]')).to_have_count(2, timeout=SOON)


def test_a_zone_that_the_server_does_not_know_is_not_claimed(browser, account):
    with tab(browser, account.url, account.key) as page:
        page.add_init_script("Intl.DateTimeFormat = () => ({resolvedOptions: () => ({timeZone: '+03:00'})})")
        with page.expect_event("requestfinished", lambda request: request.resource_type == "fetch"):
            page.goto("/console/settings")
        page.wait_for_timeout(500)
        assert page.locator("#zone").inner_text() == "UTC"


def test_back_and_forward_show_the_filters_of_each_address(account, page):
    path = graded_call(account.agent(), *FALSE_CLAIM)
    page.goto("/console")
    period = page.get_by_label("Period", exact=True)
    for days in ("7", "30"):
        period.select_option(days)
        expect(page.locator("#figures")).to_contain_text(f"Last {days} days")
    page.goto(path)
    for move, days in (
        (page.go_back, "30"),
        (page.go_back, "7"),
        (page.go_back, "14"),
        (page.go_forward, "7"),
    ):
        move()
        expect(page.locator("#figures")).to_contain_text(f"Last {days} days")
        expect(period).to_have_value(days, timeout=SOON)


def test_the_mean_score_leads_to_the_same_days(account, page):
    graded_call(account.agent(), *FALSE_CLAIM)
    page.goto("/console?days=7")
    since = re.search(r"since=([\d-]+)", page.locator("#figures a").first.get_attribute("href"))[1]
    page.get_by_role("link", name="Mean score").click()
    expect(page.get_by_label("From", exact=True)).to_have_value(since, timeout=SOON)


def test_a_refusal_keeps_the_case_of_a_files_name(account, page):
    page.goto(f"/console/calls/upload?agent={account.agent().id}")
    page.set_input_files("[type=file]", {"name": "march.csv", "mimeType": "text/csv", "buffer": b""})
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("march.csv: the file holds no calls.", timeout=SOON)


def test_days_that_make_no_report_leave_the_form_in_place(page):
    page.goto("/console/settings/usage")
    page.get_by_label("From (UTC)").fill("2001-01-01")
    page.keyboard.press("Enter")
    expect(page.get_by_text("so the last 30 days are shown")).to_be_visible(timeout=SOON)
    expect(page.get_by_label("From (UTC)")).to_be_focused()
