"""The Memory pages in Chromium."""

import json
import re

from playwright.sync_api import expect

from control_plane.memory_evaluations.limits import MAX_RUN_BYTES
from tests.support.chats import Proxied, user
from tests.support.console import HOSTILE, assert_accessible
from tests.support.memory_calls import ALLERGY, OPENING, asked, proxied_call
from tests.support.memory_runs import PATH, run
from tests.support.model_server import ModelServer

UNBROKEN = HOSTILE + "w" * 100


def test_stepping_through_a_calls_turns(page, account):
    opening = [*OPENING[:3], user(UNBROKEN), *OPENING[4:]]
    path, _ = proxied_call(account, asked("One?", "Two?", UNBROKEN, opening=opening), name=UNBROKEN)
    turn = page.locator("#memory-place h2")
    page.goto("/console/memory")
    assert_accessible(page)
    page.locator(f'a[href="{path}"]').click()
    expect(turn).to_have_text("Turn 22")
    expect(page.locator("#memory-glance")).to_contain_text(ALLERGY)
    page.locator(".memory-fold summary").first.click()
    assert_accessible(page)

    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    expect(turn).to_have_text("Turn 20")
    expect(page).to_have_url(f"{path}?turn=20")
    expect(page.get_by_role("link", name="Previous request")).to_be_disabled()
    page.get_by_role("link", name="Next request").click()
    expect(turn).to_have_text("Turn 21")
    page.locator("[data-bars] .hover").last.click()
    expect(turn).to_have_text("Turn 22")
    page.get_by_label("Go to turn").fill("20")
    page.keyboard.press("Enter")
    expect(turn).to_have_text("Turn 20")
    page.go_back()
    expect(turn).to_have_text("Turn 22")


def test_a_live_call_is_followed_until_a_turn_is_chosen(page, account):
    first, second, third = asked("One?", "Two?", "Three?")
    place = page.locator("#memory-place")
    with ModelServer() as model:
        proxy = Proxied(account, model, memory={"max_tokens": 200})
        proxy.say(first)
        page.goto(f"/console/calls/{proxy.settled(1)['id']}/memory")
        proxy.say(second)
        expect(place).to_contain_text("Request 2 of 2")
        page.keyboard.press("ArrowLeft")
        expect(place).to_contain_text("Request 1 of 2")
        proxy.say(third)
        expect(place).to_contain_text("Request 1 of 3")
    page.get_by_role("link", name="Follow the call").click()
    expect(place).to_contain_text("Request 3 of 3")


def test_uploading_reading_and_deleting_a_run(page, account):
    report = run(is_judged=True)
    report["cases"][0]["messages"][0]["content"] += UNBROKEN
    report["trials"][0].update(call=UNBROKEN)
    report["trials"][1].update(call=UNBROKEN)
    report["trials"][2].update(call=UNBROKEN)
    report["trials"][0]["verdicts"][0].update(answer=UNBROKEN, quote=UNBROKEN, problem=UNBROKEN)

    def choose(content):
        page.get_by_label("File").set_input_files({"name": "run.json", "mimeType": "", "buffer": content})

    page.goto("/console/memory")
    page.get_by_role("button", name="Upload an evaluation").click()
    choose(b"2 probes in 1 call")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("This is not what `sidecar eval memory --format json`")
    assert_accessible(page)
    choose(json.dumps(report, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    page.get_by_label("Name").fill(UNBROKEN)
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(UNBROKEN)
    assert_accessible(page)

    page.get_by_role("link", name="What must I avoid?").click()
    page.locator("#arm-fading").get_by_role("link", name="turn 1").click()
    expect(page.locator(":target")).to_contain_text("I am allergic to penicillin.")
    assert_accessible(page)
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", level=1)).to_contain_text("What is my locker code?")
    expect(page).to_have_url(re.compile("/questions/2$"))

    page.locator("a.back").click()
    page.get_by_label("Kind of fact").select_option("ordinary")
    expect(page.locator("#questions tbody tr")).to_have_count(1)
    page.get_by_role("button", name="Delete").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No evaluation has been stored")).to_be_visible()
    assert account.api.get(PATH).json()["data"] == []


def test_a_file_over_the_limit_is_refused_before_it_is_sent(page, tmp_path):
    large = tmp_path / "run.json"
    large.write_bytes(b" " * (MAX_RUN_BYTES + 1))
    page.goto("/console/memory")
    page.get_by_role("button", name="Upload an evaluation").click()

    page.get_by_label("File").set_input_files(large)

    assert "over 16 MiB" in page.get_by_label("File").evaluate("input => input.validationMessage")
