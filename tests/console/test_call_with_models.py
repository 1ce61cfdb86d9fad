"""The oracle, the ledger and the judge on a call's page."""

import pytest
from playwright.sync_api import expect

from tests.support.call_page import graded_call, live_call
from tests.support.calls import agent_says, caller, delivery, ended
from tests.support.console import HOSTILE, assert_accessible
from tests.support.judge_answers import judging
from tests.support.model_server import ModelServer, refusal
from tests.support.oracle_answers import ADVICE, QUIET, advising
from tests.support.server import Server

pytestmark = pytest.mark.slow

HOURS = (caller("When are you open?", turn_id="ask"), agent_says("Nine to five."))


@pytest.fixture(scope="module")
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory, model):
    with Server(tmp_path_factory.mktemp("call-page"), **model.settings()) as running:
        yield running


def test_the_belief_and_the_oracles_runs_fill_in_live(account, page, model, vendor):
    agent = account.agent(oracle={"deadline_seconds": 60})
    page.goto(live_call(agent, agent_says("Hello."), control_url=vendor.url))
    expect(page.locator("#belief")).to_contain_text("It fills in")
    model.answer = QUIET
    agent.send(delivery(caller("I would like to come in for a cleaning.", turn_id="ask")))
    expect(page.locator("#belief")).to_contain_text("book a cleaning")
    expect(page.locator("#belief a")).to_have_attribute("href", "#turn-ask")
    expect(page.locator(".quiet-run")).to_be_hidden()
    page.get_by_label("Show 1 quiet oracle run").check()

    model.answer = advising()
    agent.send(delivery(caller("This is the third time that I have called.")))
    whisper = page.locator(".whisper", has_text="Oracle whisper")
    for expected in (ADVICE, "Confidence90%", "Emotionfrustrated", "to think", "Scripted model", "Sent"):
        expect(whisper).to_contain_text(expected)
    expect(page.get_by_text("The oracle had nothing to add")).to_be_visible()
    assert_accessible(page)


def test_the_ledger_fills_in_live_and_shows_a_correction(account, page, model):
    agent = account.agent(oracle={"enabled": False}, memory={"mode": "ledger", "ledger": {"every_turns": 1}})
    page.goto(live_call(agent, {"type": "call.started"}))
    for turn, day, replaces in ((1, "Monday", None), (2, "Friday", 1)):
        fact = {"kind": "fact", "topic": "day", "turn": turn, "quote": day, "value": day, "critical": False}
        model.answer = {"entries": [fact | {"replaces": replaces}]}
        agent.send(delivery(caller(f"Actually I can only come on {day}.", turn_id=day)))
        expect(page.locator(".fact")).to_have_count(turn)
    expect(page.locator("#fact-1")).to_contain_text("Superseded")
    page.locator("#fact-2 a").click()
    expect(page.locator("#turn-Friday")).to_be_focused()
    page.get_by_role("slider").press("Home")
    expect(page.locator(".fact")).to_have_count(0)


def test_a_judges_label_is_overruled_and_put_back(account, page, model):
    model.answer = judging("good")
    agent = account.agent(objective="Answer questions", criteria=[HOSTILE], oracle={"enabled": False})
    page.goto(graded_call(agent, *HOURS))
    expect(page.locator("#grade .total")).to_have_text("0.60")
    expect(page.locator("#verdict-1 h3")).to_have_text(HOSTILE)
    expect(page.locator("#verdict-1 .cited a")).to_have_attribute("href", "#turn-ask")
    page.get_by_text("The judge's prompt and reply").click()
    expect(page.locator("#judge-record")).to_contain_text("Answer questions")

    for number, name in ((0, ""), (1, "Ines")):
        verdict = page.locator(f"#verdict-{number}")
        verdict.get_by_role("button", name="Overrule").click()
        verdict.get_by_label("Label", exact=True).select_option("poorly")
        verdict.get_by_label("Reason").fill("The hours were wrong.")
        verdict.get_by_label("Your name").fill(name)
        verdict.get_by_role("button", name="Save label").click()
        expect(verdict).to_contain_text(f"Overruled by {name or 'Desk'}")
    expect(page.locator("#grade .total")).to_have_text("0.10")
    assert_accessible(page)
    page.locator("#verdict-0").get_by_role("button", name="Withdraw").click()
    expect(page.locator("#grade .total")).to_have_text("0.60")


def test_a_judge_that_failed_is_asked_again(account, page, model):
    model.answer = refusal()
    agent = account.agent(objective="Answer questions", oracle={"enabled": False})
    page.goto(live_call(agent, *HOURS, ended()))
    expect(page.locator("#judgement")).to_contain_text("The judge failed")
    expect(page.locator("#grade")).to_contain_text("Ungraded")
    model.answer = judging("great")
    page.get_by_role("button", name="Judge now").click()
    expect(page.locator("#grade .total")).to_have_text("0.80")
