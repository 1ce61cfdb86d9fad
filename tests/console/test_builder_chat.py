"""The test chat, in a browser, against a scripted model."""

import threading

import pytest
from playwright.sync_api import expect

from tests.support.builder import RECEPTIONIST
from tests.support.console import HOSTILE, assert_accessible
from tests.support.factory import MONDAY, calls, factory_agent
from tests.support.model_server import ModelServer, Reply, error

BOOKING = {"date": MONDAY, "time": "10:00", "name": "Ada", "service": "cleaning"}


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running


def say(page, text):
    expect(page.locator("#said")).not_to_have_attribute("aria-busy", "true")
    page.get_by_label("What you say").fill(text)
    page.keyboard.press("Enter")


def booked(agent):
    return [
        each["name"] for each in agent.server.api.get(f"/v1/agents/{agent.id}/appointments").json()["data"]
    ]


def test_a_chat_shows_its_stages_tools_and_whispers_and_books_nothing(page, account, model):
    agent, slow = factory_agent(account, model, **RECEPTIONIST), threading.Event()
    model.script(
        calls("go_to_stage", stage="book"),
        calls("book_appointment", **BOOKING | {"time": "03:00"}),
        Reply("We are closed then.", gate=slow),
        calls("book_appointment", **BOOKING),
        f"Thank you. {HOSTILE}",
    )
    page.goto(f"/console/agents/{agent.id}/chat")
    page.get_by_role("button", name="Start the chat").click()
    said, behind = page.locator("#said"), page.locator("#happenings")
    expect(said).to_contain_text("Thank you for calling Harbour Dental.")
    say(page, f"Three at night, please. {HOSTILE}")
    expect(behind).to_contain_text("outside opening hours")
    slow.set()
    expect(said).to_contain_text("We are closed then.")
    say(page, "Ten, then.")
    expect(said.locator(".agent p").last).to_have_text(f"Thank you. {HOSTILE}")
    expect(said).to_contain_text("Now in the stage confirm")
    expect(behind.locator("li")).to_contain_text(
        ["Stage welcome", "Stage book", "Book Failed", "Whisper", "Book Succeeded Simulated", "Stage confirm"]
    )
    assert_accessible(page)

    assert booked(agent) == [] and agent.calls() == []
    [call] = account.api.get("/v1/calls", params={"test": True}).json()["data"]
    link = page.get_by_role("link", name="Open the call")
    expect(link).to_have_attribute("href", f"/console/calls/{call['id']}")
    page.get_by_role("button", name="Restart").click()
    expect(behind.locator("li")).to_have_text(["Stage welcome"])
    expect(said.locator(".turn")).to_have_count(1)
    page.get_by_role("button", name="Hang up").click()
    expect(page.get_by_label("What you say")).to_be_disabled()


def test_real_tools_are_confirmed_and_faults_are_told(page, account, model):
    script = {"greeting": "Hello {{name}}."}
    agent = factory_agent(account, model, conversation=script, toolbox=RECEPTIONIST["toolbox"])
    model.script(calls("book_appointment", **BOOKING), "Thank you.")
    model.answer = error(400)
    page.goto(f"/console/agents/{agent.id}/chat")
    page.get_by_label("Value of {{name}}").fill("Ada")
    page.get_by_label("Use real tools").check()
    page.get_by_role("button", name="Start the chat").click()
    page.locator("#confirm").get_by_role("button", name="Use real tools").click()
    expect(page.locator("#said")).to_contain_text("Hello Ada.")
    say(page, "Ten on Monday.")
    expect(page.locator("#said")).to_contain_text("Thank you.")
    assert booked(agent) == ["Ada"] and agent.calls() == []
    say(page, "And another thing.")
    expect(page.locator("#happenings")).to_contain_text("The talking model failed")

    account.api.patch(f"/v1/agents/{agent.id}", json={"upstream": None})
    page.get_by_label("Simulate the tools").check()
    page.get_by_role("button", name="Restart").click()
    expect(page.get_by_role("alert")).to_contain_text("There is no model to talk with")
