import html
import re

import pytest
from playwright.sync_api import expect

from tests.support.calls import CLAIM, agent_says, caller, delivery, ended, failed_booking
from tests.support.console import HOSTILE, PHONE, assert_accessible
from tests.support.listed_calls import CORRECTION, lie, names, started, talk, upload

ROWS = "tr[id^=call-]"


def shown(web, path="/console/calls", **query):
    return re.findall(r'class="row-link clipped"[^>]*><bdi>([^<]*)', web.read(path, **query))


def link(text, ending):
    return html.unescape(re.search(f'href="([^"]*)"{ending}', text)[1])


def test_an_empty_list_says_why(web):
    assert "No calls yet" in web.read("/console/calls")
    assert "No test calls yet" in web.read("/console/calls", test="true")
    assert "The first day is after the last" in web.read(
        "/console/calls", since="2025-02-02", until="2025-01-01"
    )
    assert "Add an agent first" in web.read("/console/calls/upload")


def test_filters_narrow_the_list_and_its_export(web, account, stranger):
    agent, other = account.agent(), account.agent("retell")
    lie(agent, "standing")
    lie(agent, "caught", CORRECTION)
    upload(other, ("past", "A refund"))
    talk(stranger.agent(), "theirs", "A refund")
    for query, found in (
        ({"q": "", "agent": "", "score_to": ""}, ["past", "caught", "standing"]),
        ({"q": "refund"}, ["past"]),
        ({"agent": agent.id}, ["caught", "standing"]),
        ({"platform": "retell", "version": 0}, ["past"]),
        ({"finding": "caught"}, ["caught"]),
        ({"finding": "unbacked_claim", "score_to": 0.4}, ["standing"]),
        ({"call_back": "open", "status": "ended"}, ["standing"]),
        ({"label": "good"}, []),
        ({"test": "true"}, []),
    ):
        assert shown(web, **query) == found, query
        exported = web.read(link(web.read("/console/calls", **query), " download"))
        assert [line.split(",")[2] for line in exported.splitlines()[1:]] == found, query


def test_days_are_the_viewers(web, account):
    talk(account.agent(), "late", at=1_741_044_600)  # 2025-03-03T23:30Z
    assert shown(web, since="2025-03-03", until="2025-03-03") == ["late"]
    web.cookies.set("sidecar_zone", "Asia/Tokyo")
    assert shown(web, until="2025-03-03") == []
    assert shown(web, since="2025-03-04", until="2025-03-04") == ["late"]


def test_paging_keeps_the_filters(web, account):
    upload(account.agent(), ("hay", "hay"), *((f"n{number}", "needle") for number in range(52)))
    assert len(shown(web, q="needle")) == 50
    older = link(web.read("/console/calls", q="needle"), ' rel="next"')
    assert shown(web, older) == ["n1", "n0"]
    assert "data-live" not in web.read(older)


@pytest.mark.parametrize(
    "query",
    ["score_from=nan", "since=x", "until=9999-12-31", "version=-1", "platform=x", "cursor=x", "agent=1"],
)
def test_a_bad_address_is_explained(web, query):
    assert web.get(f"/console/calls?{query}").status_code == 422


def test_only_the_accounts_own_agents_can_be_chosen_deleted_or_not(web, account, stranger):
    for path in ("/console/calls", "/console/calls/upload", "/console", "/console/live"):
        assert web.get(path, params={"agent": stranger.agent().id}).status_code == 404
    agent = account.agent()
    talk(agent, "kept")
    account.api.delete(f"/v1/agents/{agent.id}")
    assert shown(web, agent=agent.id) == ["kept"]


def test_a_call_arrives_live_and_is_graded_in_place(page, account, stranger):
    page.goto("/console/calls")
    expect(page.get_by_text("No calls yet")).to_be_visible()
    stranger.agent().send(delivery(caller("Hello")))
    agent = account.agent(name="Front desk")
    agent.send(delivery(started("+12025550142")), failed_booking())
    expect(page.locator(ROWS)).to_contain_text(
        re.compile(r"\+12025550142\s+Front desk\s+Any other stack\s+Live")
    )
    agent.send(delivery(agent_says(CLAIM), ended()))
    expect(page.locator(ROWS)).to_contain_text(re.compile(r"1 false claim\s*Call back.*0\.40", re.S))
    account.api.delete(f"/v1/calls/{agent.call()['id']}")
    expect(page.locator(ROWS)).to_have_count(0)


def test_a_search_follows_speech_and_shows_it_as_text(page, account):
    agent = account.agent(name=HOSTILE)
    talk(agent, HOSTILE, f"{HOSTILE} refunded")
    agent.send(delivery(caller("Hello"), call_id="talking"))
    page.goto("/console/calls")
    page.get_by_role("searchbox").fill("refund")
    page.keyboard.press("Enter")
    expect(page.locator(".call-note")).to_have_text([f"{HOSTILE} refunded"])
    agent.send(delivery(caller("A refund, please"), call_id="talking"))
    expect(page.locator("mark")).to_have_text(["refund", "refunded"])

    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Status").select_option("ended")
    expect(page.locator(ROWS)).to_have_count(1)
    assert_accessible(page)
    page.get_by_label("Lowest score").fill("0.5")
    page.get_by_role("button", name="Apply").click()
    expect(page).to_have_url(re.compile(r"\?q=refund&status=ended&score_from=0.5$"))
    expect(page.get_by_label("Status")).to_be_hidden()
    lowest_score = page.get_by_role("link", name="Remove the filter Score from 0.50")
    expect(lowest_score).to_be_visible()
    page.get_by_role("link", name="Remove the filter Ended").click()
    expect(page).to_have_url(re.compile(r"\?q=refund&score_from=0.5$"))
    lowest_score.click()
    expect(page.locator(ROWS)).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 3


def test_a_full_page_takes_an_old_call_when_one_leaves_it(page, account):
    agent = account.agent()
    upload(agent, *((f"n{number}", "needle") for number in range(53)))
    account.sql(
        "INSERT INTO calls (id, account_id, agent_id, provider_call_id, last_seq, status, updated_at)"
        " SELECT gen_random_uuid(), %s, %s, 'hay', 0, 'ended', now() FROM generate_series(1, 100)",
        *(account.account_id, agent.id),
    )
    page.goto("/console/calls?q=needle")
    for last in ("n2", "n1"):
        account.api.delete(f"/v1/calls/{page.locator(ROWS).first.get_attribute('id').removeprefix('call-')}")
        expect(page.locator(".row-link").last).to_have_text(last)
    expect(page.get_by_role("link", name="Older")).to_be_visible()


def test_a_caller_is_marked_done_in_the_list(page, account):
    lie(account.agent(), "c1")
    page.set_viewport_size(PHONE)
    page.goto("/console/calls?call_back=open")
    expect(page.get_by_role("link", name=CLAIM)).to_be_visible()
    page.get_by_role("button", name="Mark done").click()
    expect(page.get_by_text("No call matches")).to_be_visible()
    assert names(account, call_back="done") == ["c1"]


def test_an_upload_shows_its_tally_and_each_problem(page, account):
    account.agent(name="Another")
    agent = account.agent(name="Front desk")
    good = '{"id": "past", "messages": [{"role": "assistant", "content": "You are booked."}]}'

    def send(name, text):
        page.get_by_label("File", exact=True).set_input_files(
            {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        )
        page.get_by_role("button", name="Upload").click()

    page.goto("/console/calls/upload")
    page.get_by_label("Agent", exact=True).select_option(label="Front desk")
    page.get_by_label("The file shows the result of every tool").uncheck()
    send("<img src=x>.jsonl", f"{good}\n{{broken\n")
    expect(page.locator(".stat-value")).to_have_text(["1", "0", "1"])
    expect(page.locator("#problems td")).to_have_text(["<img src=x>.jsonl", "2", re.compile("JSON")])
    assert agent.call()["finding_kinds"] == ["unverifiable_claim"]
    assert_accessible(page)

    send("again.jsonl", good)
    expect(page.locator(".stat-value")).to_have_text(["0", "1", "0"])
    expect(page.locator("#problems")).to_be_hidden()
    send("bad.jsonl", '{"id": 1, "messages": 2}\n{broken\n')
    expect(page.get_by_role("alert")).to_contain_text(
        [re.compile("jsonl, line 1"), re.compile("jsonl, line 2")]
    )
    expect(page.locator("#tally")).to_be_hidden()
