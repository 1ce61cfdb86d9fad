import re

import pytest
from playwright.sync_api import expect

from tests.support.calls import caller, delivery
from tests.support.console import HOSTILE, Visitor, assert_accessible, tab
from tests.support.keys import with_key
from tests.support.webhooks import ok

NEEDS_WRITE = "This needs a key with the scope write or admin, and yours is reviewer."


def test_a_form_is_disabled_only_for_a_key_that_may_not_send_it(account):
    path = f"/console/agents/{account.agent().id}/settings/general"
    for scope, is_refused in (("reviewer", True), ("write", False), ("reviewer", True)):
        shown = Visitor(account.url, with_key(account, scope).key).read(path)
        assert (NEEDS_WRITE in shown, '<fieldset class="refused" disabled' in shown) == (is_refused,) * 2


def test_a_lesser_key_is_shown_its_own_scope_and_told_why_a_page_is_refused(account):
    visitor = Visitor(account.url, with_key(account, "reviewer").key)
    settings, refused = visitor.read("/console/settings"), visitor.get("/console/settings/audit")
    assert "Its scope is reviewer" in settings
    assert "Desk" not in settings and "Audit record" not in settings
    assert refused.status_code == 403
    assert "This needs a key with the scope admin, and yours is reviewer." in refused.text


@pytest.mark.slow
def test_a_key_made_in_the_console_reads_a_call_and_the_record_shows_it(browser, page, account):
    agent = account.agent()
    agent.send(delivery(caller("Hello.")))
    call_id = agent.call()["id"]
    page.goto("/console/settings")
    page.get_by_role("button", name="Create a key").click()
    page.get_by_label("Name").fill(HOSTILE)
    page.get_by_label("Read-only").check()
    page.get_by_label("Expires").select_option(label="In a week")
    assert_accessible(page)
    page.get_by_role("button", name="Create", exact=True).click()
    shown = page.locator("#made-key code")
    expect(shown).to_have_text(re.compile("^sco_"))
    made = ok(account.client(shown.inner_text()).get("/v1/keys/current"))
    assert (made["scope"], made["expires_at"] is None) == ("read-only", False)

    with tab(browser, account.url, shown.inner_text()) as theirs:
        theirs.goto(f"/console/calls/{call_id}")
        expect(theirs.locator('form[data-api$="/whispers"] button').first).to_be_disabled()
        assert_accessible(theirs)

    page.goto("/console/settings/audit")
    assert_accessible(page)
    page.get_by_label("Key", exact=True).select_option(made["id"])
    page.get_by_label("Kind").select_option("read")
    page.get_by_role("button", name="Show").click()
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(HOSTILE)
    rows.get_by_role("link", name="Open").click()
    expect(page).to_have_url(re.compile(call_id))
