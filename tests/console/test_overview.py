import html
import re
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.support.calls import CLAIM, caller, delivery
from tests.support.console import HOSTILE, Visitor, assert_accessible
from tests.support.listed_calls import CORRECTION, lie, names, talk
from tests.support.model_server import ModelServer
from tests.support.server import API_KEY, Server

DAY = 86_400
STAT = re.compile(r'<dt><a href="([^"]*)">([^<]*)</a></dt>\s*<dd class="stat-value">([^<]*)')


def figures(web, **query):
    return {label: value for _, label, value in STAT.findall(web.read("/console", **query))}


def spend(account, agent, unpriced, cost):
    account.sql(
        "INSERT INTO model_usage"
        " VALUES (%s, (now() AT TIME ZONE 'UTC')::date, 'judge', %s, 2, %s, 0, 0, 0, 0, %s)",
        *(agent.id, f"model-{unpriced}", unpriced, cost),
    )


def test_the_first_run_leads_to_the_ways_to_begin(web, stranger):
    talk(stranger.agent(), "theirs")
    text = web.read("/console")
    assert figures(web) == {}
    for path in ("agents/new", "calls/upload", "playground"):
        assert f'href="/console/{path}"' in text


def test_the_figures_count_the_period_and_link_to_their_calls(web, account):
    agent, other = account.agent(), account.agent()
    lie(agent, "old", at=time.time() - 40 * DAY, number="+12025550140")
    lie(agent, "standing")
    lie(agent, "caught", CORRECTION)
    talk(other, "clean", "Hello")
    other.send(delivery(caller("Hello"), call_id="live"))
    account.sql(
        "UPDATE calls SET is_test = true WHERE id = %s", lie(agent, "test", number="+12025550199")["id"]
    )
    assert list(figures(web).values()) == ["4", "1", "1", "1", "0.68", "$0.00"]
    assert list(figures(web, days=90, agent=agent.id).values())[:4] == ["3", "0", "1", "2"]

    text = web.read("/console", days=7)
    assert "+12025550140" in text and "+12025550199" not in text and "See all 2 waiting" in text
    for address, _, value in STAT.findall(text)[:4]:
        assert web.read(html.unescape(address)).count('<tr id="call-') == int(value), address


def test_a_day_of_the_trend_is_the_viewers(web, account):
    moment = (datetime.now(UTC) - timedelta(days=3)).replace(hour=23, minute=30)
    lie(account.agent(), "c1", at=moment.timestamp())
    for zone in ("UTC", "Asia/Tokyo"):
        web.cookies.set("sidecar_zone", zone)
        day = moment.astimezone(ZoneInfo(zone))
        assert re.search(rf"<title>{day.day} {day:%b}[ \d]*: 0.40 over 1 call<", web.read("/console"))


def test_a_cost_with_an_unpriced_part_is_unknown(web, account):
    talk(agent := account.agent(), "c1")
    spend(account, agent, 0, 1.25)
    assert figures(web)["Model cost"] == "$1.25"
    address = html.unescape(STAT.findall(web.read("/console", days=1, agent=agent.id))[-1][0])
    assert address == f"/console/settings/usage?since={datetime.now(UTC).date()}&agent={agent.id}"
    spend(account, agent, 2, 0)
    assert figures(web)["Model cost"] == "Unknown"
    assert "$1.25, and 2 model calls with no price" in web.read("/console")


def test_what_is_off_is_named_with_its_cure(web, account, stranger):
    def lacks(web):
        return re.findall(r"</svg>([^<]*)</h3>", web.read("/console"))

    of_the_server = [
        "No model is set",
        "No public https address",
        "Memory matches by words alone",
    ]
    assert lacks(web) == of_the_server
    watched = account.agent(mode="observe")
    spend(account, account.agent(caps={"per_day": 1}), 0, 1.25)
    account.agent(caps={"per_day": 5})
    call_id = talk(watched, "c1")["id"]
    account.sql("UPDATE calls SET updated_at = now() - interval '1 hour' WHERE id = %s", call_id)
    account.sql(
        "INSERT INTO work VALUES (%s, 'grade', 1, 0, now() + interval '1 day')"
        " ON CONFLICT (call_id, kind) DO NOTHING",
        call_id,
    )
    try:
        assert lacks(web) == ["Grading is behind", "A cap is reached", "Whispers are off", *of_the_server]
        assert lacks(Visitor(stranger.url, stranger.key)) == of_the_server
    finally:
        account.api.delete(f"/v1/calls/{call_id}")
    text = web.read("/console")
    assert "<code>SIDECAR_MODEL</code>" in text and f"/console/agents/{watched.id}/settings" in text


@pytest.mark.slow
def test_a_role_with_no_model_is_named_and_no_model_is_asked(tmp_path):
    with ModelServer() as model:
        settings = model.settings() | {"critic_model": "off", "public_url": "https://127.0.0.1"}
        with Server(tmp_path, **settings) as server:
            text = Visitor(server.url, API_KEY).read("/console")
        assert not model.requests
    assert "<code>SIDECAR_CRITIC_MODEL</code>" in text and "The cost of scripted is unknown" in text
    assert "SIDECAR_JUDGE_MODEL" not in text and "SIDECAR_PUBLIC_URL" not in text


@pytest.mark.parametrize("query", ["days=2", "days=x", "agent=1"])
def test_a_bad_address_is_explained(web, query):
    assert web.get(f"/console?{query}").status_code == 422


def test_a_caller_appears_and_is_marked_done_and_undone_by_keyboard(page, account):
    agent = account.agent(name=HOSTILE)
    page.goto("/console")
    assert_accessible(page)
    call = lie(agent, "c1", number=HOSTILE[:40], claim=f"{CLAIM[:-1]} <img src=x onerror=window.hacked=1>")
    row = page.locator(".caller")
    expect(row).to_contain_text("You're booked for Thursday <img")
    assert_accessible(page)

    row.get_by_role("button", name="Mark done").press("Enter")
    expect(page.locator("#toast")).to_have_text("Marked as called back")
    expect(row.get_by_role("button", name="Undo")).to_be_focused()
    assert names(account, call_back="done") == ["c1"]
    page.keyboard.press("Enter")
    expect(row.get_by_role("button", name="Mark done")).to_be_visible()
    assert names(account, call_back="open") == ["c1"]

    page.get_by_label("Period", exact=True).select_option("7")
    expect(page.locator(".stat").first).to_contain_text("Last 7 days")
    row.get_by_role("link", name="booked").click()
    expect(page).to_have_url(re.compile(f"/console/calls/{call['id']}#turn-"))
