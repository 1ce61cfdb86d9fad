"""What holds of every page, found from the console's own table of routes."""

import re
from collections import Counter

import httpx
import pytest
from playwright.sync_api import expect

from tests.support import routes
from tests.support.console import PHONE, assert_accessible, tab
from tests.support.demo import Demo

ROUTES = [each for each in routes.ROUTES if re.match(r"/console(?!/sign-in|/static)", each[1])]
NOT_A_PAGE = re.compile(r"/live$|/scenario$|^/console/api/")
VISITS_OF_EACH = 6


def test_an_empty_account_is_told_what_to_do_in_every_section(page):
    for section in ("", "/calls", "/quality", "/directives", "/memory", "/agents", "/playground"):
        assert page.goto(f"/console{section}").status == 200
        expect(page.locator("main .empty .empty-help").first).to_be_visible()


def test_signing_in_and_out_by_keyboard_on_a_phone(browser, account):
    with tab(browser, account.url, viewport=PHONE, timezone_id="Asia/Tokyo") as page:
        page.goto("/console/settings")
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.type("sco_wrong\n")
        expect(page.get_by_role("alert")).to_have_text("That key is unknown or revoked.")
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.type(f"{account.key}\n")

        expect(page.get_by_role("heading", name="API keys")).to_be_visible()
        expect(page.locator("time").first).to_have_attribute("datetime", re.compile(r"\+09:00$"))
        assert "sidecar_session" not in page.evaluate("document.cookie")

        page.get_by_role("button", name="Menu").press("Enter")
        page.get_by_role("button", name="Sign out").press("Enter")
        expect(page.get_by_label("API key")).to_be_visible()
        assert_accessible(page)


def test_a_wrong_address_gets_a_page_that_leads_back(page):
    assert page.goto("/console/calls?since=yesterday").status == 422
    assert_accessible(page)
    page.get_by_role("link", name="Start again without filters").click()
    expect(page.get_by_role("heading", name="Calls", level=1)).to_be_visible()


def route_of(address):
    path = httpx.URL(address).path
    return next(each for _, each in ROUTES if re.fullmatch(re.sub(r"\{.*?\}", "[^/]+", each), path))


@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_the_demos_link_leads_to_every_page_and_each_is_accessible(browser, tmp_path):
    with Demo("demo", "--serve", folder=tmp_path) as demo:
        demo.open()
        with tab(browser, demo.url) as page:
            page.goto(demo.link)
            waiting, found, visits = ["/console"], {"/console"}, Counter({"/console": 1})
            checked = set()
            for address in waiting:
                assert page.goto(address).status == 200, address
                if (route := route_of(address)) not in checked or route.endswith("{part}"):
                    assert_accessible(page)
                    checked.add(route)
                links = page.locator('a[href^="/console"]:not([download], [href^="/console/api/"])')
                for link in links.evaluate_all("links => links.map((a) => a.pathname + a.search)"):
                    route = route_of(link)
                    if link not in found and not NOT_A_PAGE.search(route) and visits[route] < VISITS_OF_EACH:
                        found.add(link)
                        visits[route] += 1
                        waiting.append(link)

    assert checked == {path for method, path in ROUTES if method == "GET" and not NOT_A_PAGE.search(path)}
