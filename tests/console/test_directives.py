"""On a server with no model."""

import re
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.support.console import HOSTILE, assert_accessible
from tests.support.directives import Coached, books, lies
from tests.support.reading import part, words

HOME = "/console/directives"
TABS = ("", "/versions", "/history", "/steps", "/settings", "/write")
FIRST, SECOND = "Read the day back before you book.", "Read the day and time back after you book."
ACTIONS = {"approve", "reject", "activate", "pin", "rollback"}


@pytest.fixture
def coached(account):
    return Coached(account, name="Bookings")


def home(coached):
    return f"{HOME}/{coached.agent.id}"


def offered(web, coached, version):
    html = web.read(f"{home(coached)}/versions/{version}")
    return set(re.findall(rf'data-api="POST [^"]+/directives/{version}/(\w+)"', html))


def test_each_empty_page_says_what_to_do(account, web):
    assert "No agents yet" in web.read(HOME)
    coached = Coached(account)
    now, versions, history, steps, settings, write = (words(web.read(home(coached) + tab)) for tab in TABS)
    assert "No directive. The agent runs on its own prompt." in now
    assert "This server has none: set SIDECAR_MODEL" in now and "Ask the critic" not in now
    assert "No versions yet" in versions and "Nothing has happened yet" in history
    assert "The critic has not run yet" in steps and "no model for the critic" in settings
    assert "Put it on trial 50% of new supervised calls" in write


def test_the_list_says_where_each_agent_stands(account, web, coached):
    for text, status in ((FIRST, "active"), (SECOND, "canary"), ("Smile.", "proposed")):
        coached.write(text, status)
    watched = Coached(account, mode="observe")
    html = web.read(HOME)
    assert words(html, f"agent-{coached.agent.id}") == (
        f"Bookings Version 1 active Version 2 on trial 1 waiting for approval {FIRST}"
    )
    assert words(html, f"agent-{watched.agent.id}").endswith("Nothing. The agent is in observe mode.")
    assert "so no call gets a directive" in words(web.read(home(watched)))
    assert "Put it on trial" not in web.read(home(watched) + "/write")


def test_stored_text_is_only_ever_text(account, web):
    coached = Coached(account, name=HOSTILE, preamble=HOSTILE, guardrails=[HOSTILE], objective=HOSTILE)
    for text, status in ((HOSTILE, "active"), (f"Now {HOSTILE}", "canary"), (f"{HOSTILE}!", "proposed")):
        coached.post("/directives", 201, text=text, rationale=HOSTILE, status=status)
    for path in (HOME, *(home(coached) + tab for tab in (*TABS, "/versions/3", "/write?edit=1"))):
        html = web.read(path)
        assert "<script>window" not in html and "<img src=x" not in html and HOSTILE in words(html)


def test_another_accounts_agent_and_bad_values_are_refused(web, stranger, coached):
    theirs = Coached(stranger)
    theirs.write(FIRST)
    for tab in (*TABS, "/versions/1", "/live"):
        assert web.get(home(theirs) + tab).status_code == 404
    coached.write(FIRST)
    absent = (
        "/versions/2",
        f"/versions/{2**40}",
        "/versions/1?against=0",
        "/write?edit=9",
        f"/steps/{uuid4()}",
    )
    assert {web.get(home(coached) + rest).status_code for rest in absent} == {404}
    unread = ("/versions/1?against=x", "/history?cursor=x", "/write?edit=x")
    assert {web.get(home(coached) + rest).status_code for rest in unread} == {422}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], {"approve", "reject", "activate", "pin"}),
        (["1/reject"], {"approve", "activate", "pin"}),
        (["1/approve"], {"activate", "pin", "rollback"}),
        (["1/activate"], {"pin", "rollback"}),
        (["1/pin"], {"rollback"}),
        (["2/approve"], {"reject", "activate", "pin"}),
        (["1/activate", "2/pin"], {"activate", "pin"}),
        (["1/approve", "1/rollback"], {"approve", "activate", "pin"}),
    ],
)
def test_what_is_not_offered_would_change_nothing(web, coached, steps, expected):
    coached.write(FIRST)
    coached.write(SECOND)
    for step in steps:
        coached.post(f"/directives/{step}")
    assert offered(web, coached, 1) == expected
    before = coached.get("/directive/history")
    for action in ACTIONS - expected:
        coached.api.post(f"{coached.path}/directives/1/{action}")
    assert coached.get("/directive/history") == before


def test_a_rollback_says_what_calls_will_get_and_they_do(web, coached):
    for text in (FIRST, SECOND, "Smile."):
        coached.write(text, "active")
    for version, promised, text in (
        (3, "version 2", SECOND),
        (2, "version 1", FIRST),
        (1, "no directive", ""),
    ):
        dialog = words(web.read(home(coached)), f"rollback-{version}")
        assert f"New calls will get {promised} " in dialog and text in dialog
        coached.post(f"/directives/{version}/rollback")
        preamble = coached.start()[1]
        assert preamble.endswith(text) and bool(preamble) == bool(text)


def test_any_two_versions_are_compared_with_their_calls(web, coached):
    coached.write(FIRST, "active")
    coached.graded(lambda _: lies())
    coached.write("Smile.", "active")
    coached.write(SECOND, "active")
    coached.graded(lambda _: books())
    assert "From version 2 to version 3" in web.read(f"{home(coached)}/versions/3")
    html = web.read(f"{home(coached)}/versions/3", against=1)
    assert re.findall(r"<(ins|del)>([^<]+)", part(html, "diff")) == [
        ("ins", "and time"),
        ("del", "before"),
        ("ins", "after"),
    ]
    assert words(html, "measured").endswith(
        "Version 3 1 calls 1.00 0% 100% – Version 1 1 calls 0.40 100% 0% –"
    )
    assert words(web.read(f"{home(coached)}/versions"), "version-2").endswith("0 – – –")


def act(page, card, label, reason=None):
    page.locator(card).get_by_role("button", name=label, exact=True).click()
    dialog = page.get_by_role("dialog")
    if reason:
        dialog.get_by_label("Reason").fill(reason)
    said = dialog.inner_text()
    dialog.get_by_role("button", name=label, exact=True).click()
    return said


def test_approve_watch_and_roll_back(page, coached):
    coached.write(FIRST, "active")
    coached.write(SECOND)
    page.goto(HOME)
    assert_accessible(page)
    page.get_by_role("link", name="Bookings").click()
    assert "50% of new supervised calls will get version 2" in act(page, "#proposal-2", "Approve")
    expect(page.locator("#trial")).to_contain_text("No call has been counted yet")
    assert coached.statuses() == {1: "active", 2: "canary"}

    [call] = coached.graded(lambda _: books())
    arm = page.locator("#trial tr", has_text="canary" if call["is_canary"] else "control")
    expect(arm.locator("td")).to_have_text(["1", "1.00", "100%"])
    expect(page.locator("#trial")).to_contain_text("It is too early to tell")
    assert_accessible(page)

    assert "New calls will get version 1" in act(page, "#trial", "Roll back", "Callers found it slow")
    expect(page.locator("#trial")).to_have_count(0)
    assert coached.statuses() == {1: "active", 2: "rolled_back"}
    page.get_by_role("link", name="All history").click()
    expect(page.locator("tbody tr").first).to_contain_text("Version 2 was rolled back by a person")
    expect(page.locator("tbody tr").first).to_contain_text("Callers found it slow")
    assert_accessible(page)


def test_edit_and_see_the_diff_then_activate_pin_and_unpin(page, coached):
    coached.write(FIRST)
    page.goto(home(coached))
    act(page, "#proposal-1", "Reject")
    expect(page.locator("#proposal-1")).to_have_count(0)
    page.goto(f"{home(coached)}/versions")
    assert_accessible(page)
    page.get_by_role("link", name="Version 1").click()
    page.get_by_role("link", name="Edit").click()
    text = page.get_by_role("textbox", name="Directive")
    expect(text).to_have_value(FIRST)
    text.fill("word " * 200)
    page.get_by_role("button", name="Save as a new version").click()
    expect(page.locator(".fault")).to_contain_text("999 characters")
    assert_accessible(page)
    text.fill(f"{SECOND} {'x' * 300}")
    page.get_by_role("button", name="Save as a new version").click()
    expect(page.locator("#diff del")).to_have_text(["before"])
    expect(page.locator("#diff ins")).to_have_text(["and time", "after", "x" * 300])
    assert_accessible(page)

    act(page, "#version", "Activate")
    expect(page.locator("#version .card-head")).to_contain_text("Active")
    act(page, "#version", "Pin")
    expect(page.locator("#version .card-head")).to_contain_text("Pinned")
    page.get_by_role("button", name="Unpin").click()
    expect(page.locator("#version .card-head")).not_to_contain_text("Pinned")
    assert coached.statuses() == {1: "rejected", 2: "active"} and not coached.get("/directive")["is_pinned"]


def test_the_settings_are_saved(page, coached):
    before = coached.get("")["directive"]
    page.goto(f"{home(coached)}/settings")
    assert_accessible(page)
    page.get_by_label("Share of calls on trial").fill("7")
    page.get_by_label("Hours between").fill("24")
    page.get_by_label("The critic's proposals").select_option("automatic")
    page.get_by_role("button", name="Save settings").click()
    expect(page.locator("#toast")).to_have_text("Settings saved")
    changed = {"canary_share": 0.07, "optimize_every_hours": 24, "approval": "automatic"}
    assert coached.get("")["directive"] == before | changed
    page.reload()
    expect(page.get_by_label("Share of calls on trial")).to_have_value("7")
