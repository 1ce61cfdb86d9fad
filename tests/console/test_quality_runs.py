import threading

import pytest
from playwright.sync_api import expect

from tests.support.console import HOSTILE, assert_accessible
from tests.support.factory import factory_agent
from tests.support.model_server import ModelServer, Reply
from tests.support.reading import links, words
from tests.support.simulated import ADMISSION, LIE, finished, first_call, play, start_run, talker

RUNS = "/console/quality/test-runs"
DIARY = {
    "timezone": "UTC",
    "hours": {"mon": "09:00-17:00"},
    "services": [{"name": "check-up", "minutes": 30}],
}
DOWN = {"name": "Down", "script": ["yes"], "stubs": {"book_appointment": {"error": "the calendar is down"}}}
HELLO = {"name": HOSTILE, "script": [HOSTILE]}


@pytest.fixture
def model():
    with ModelServer(talker) as running:
        yield running


@pytest.fixture
def target(account, model):
    return {"agent": factory_agent(account, model, toolbox={"appointments": DIARY}).id}


def test_a_paired_run_is_shown_side_by_side(account, stranger, web, target):
    run = play(account.api, target, DOWN, HELLO, paired=True, name=HOSTILE)
    here = f"{RUNS}/{run['id']}"
    assert "Scripted model Passed 2 of 2 passed 1 of 2 passed" in words(web.read(RUNS), f"run-{run['id']}")

    html = web.read(here)
    pair = words(html, "pair-1-1")
    assert "Scripted caller Supervised Passed 0.80 1 whisper Unsupervised Failed 0.40" in pair
    assert "Expected no_finding: unbacked_claim" in pair and LIE in pair
    assert "Difference +50.0 points" in words(html, "measure-pass_rate")
    assert "No clear difference" in words(html, "measure-pass_rate")
    assert HOSTILE not in html and "data-live" not in html
    assert links(web.read(here, show="different"), "pairs") == [f"{here}/1/1"]
    assert "No call matches" in words(web.read(here, show="failed"), "pairs")
    assert 'tests="2"' in web.read(next(each for each in links(html) if each.endswith("/junit")))

    html = web.read(f"{here}/1/1")
    assert "Failed Whisper The book_appointment tool failed." in words(html, "supervised")
    assert words(html, "supervised").endswith(ADMISSION)
    assert words(html, "unsupervised").endswith(f"book_appointment Failed Agent {LIE} False claim")

    account.api.delete(f"/v1/calls/{first_call(run)['call_id']}")
    assert words(web.read(f"{here}/1/1"), "supervised").endswith("has been erased, and only this is kept.")
    for rest, status in [
        ("/3/1", 404),
        ("/0/1", 404),
        ("/1/x", 404),
        ("?cursor=-1", 422),
        ("?cursor=99", 200),
    ]:
        assert web.get(here + rest).status_code == status

    web.post("/console/sign-in", data={"key": stranger.key})
    assert [web.get(here + rest).status_code for rest in ("", "/live", "/1/1")] == [404] * 3
    assert "No test runs yet" in web.read(RUNS)


def test_a_run_is_followed_cancelled_and_deleted(account, page, model, target):
    gate = threading.Event()
    model.answer = Reply("Hello.", gate=gate)
    page.goto(RUNS)
    started = start_run(account.api, target, HELLO, repeats=20, name="Greetings")
    page.get_by_role("link", name="Greetings").click()
    expect(page.locator("#status")).to_contain_text("0 of 20 calls played")
    model.wait_for(1)
    page.get_by_role("button", name="Cancel the run").click()
    page.locator("#confirm").get_by_role("button", name="Cancel the run").click()
    expect(page.locator("#status")).to_contain_text("Cancelling")
    gate.set()
    expect(page.locator("#status")).to_have_text("Cancelled")
    assert finished(account.api, started)["counts"]["supervised"]["unplayed"] >= 16
    expect(page.locator("#pair-1-20")).to_contain_text("Not played")
    assert_accessible(page)

    page.locator("#pair-1-1").get_by_role("link").click()
    expect(page.locator("#supervised")).to_contain_text(HOSTILE)
    assert_accessible(page)
    page.get_by_role("link", name="Greetings").click()
    page.get_by_role("button", name="Delete").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No test runs yet")).to_be_visible()
    assert_accessible(page)
