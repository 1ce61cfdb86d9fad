import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.call_page import FALSE_CLAIM, chatter, graded_call, live_call
from tests.support.calls import CLAIM, agent_says, called, caller, delivery, ended, returned
from tests.support.console import HOSTILE, assert_accessible


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def test_a_call_arrives_live_and_turns_into_the_graded_one(account, page, vendor):
    agent = account.agent()
    page.goto(live_call(agent, {"type": "call.started"}))
    agent.send(delivery(caller("Please bo", final=False)))
    expect(page.locator(".turn")).to_contain_text("Partial")
    agent.send(delivery(*FALSE_CLAIM))
    expect(page.locator(".turn .speech").first).to_have_text("Please book Thursday.")
    expect(page.locator("#turn-claim")).to_contain_text("Provisional")
    expect(page.locator("#actions")).to_contain_text("Failed")
    assert_accessible(page)

    agent.send(delivery({"type": "recording", "url": f"{vendor.url}/a.wav"}, ended()))
    expect(page.locator("#grade .total")).to_have_text("0.40")
    expect(page.locator("#call-heading")).to_contain_text("Ended")
    expect(page.get_by_text("Provisional")).to_have_count(0)
    expect(page.get_by_label("Whisper to the agent")).to_have_count(0)

    page.get_by_role("link", name="Load the recording").click()
    page.wait_for_load_state()
    assert vendor.requests == []
    page.locator("audio").evaluate("audio => audio.play().catch(() => {})")
    expect(page.get_by_text("It could not be played")).to_be_visible()
    assert vendor.requests[0].path == "/a.wav"


def test_a_claim_leads_to_its_evidence_and_back(account, page):
    page.goto(graded_call(account.agent(), *FALSE_CLAIM))
    expect(page.locator("#turn-claim mark")).to_have_text(CLAIM)
    page.get_by_role("link", name="See the tool's result").press("Enter")
    expect(page.locator("#tool-t1:target")).to_be_focused()
    expect(page.locator("#tool-t1")).to_contain_text("calendar unavailable")
    page.get_by_role("link", name="Contradicts").click()
    expect(page.locator("#turn-claim:target")).to_be_focused()


def test_a_whisper_is_typed_while_events_arrive_and_reaches_the_platform(account, page, vendor):
    agent = account.agent()
    page.goto(live_call(agent, agent_says("Hello."), control_url=vendor.url))
    box = page.get_by_label("Whisper to the agent")
    box.fill("Offer her")
    agent.send(delivery(agent_says("How can I help?")))
    expect(page.locator(".turn")).to_have_count(2)
    expect(box).to_be_focused()
    page.keyboard.type(" Friday.")
    page.keyboard.press("Enter")
    assert vendor.wait_for(1)[0].json["text"].endswith("] Offer her Friday.")
    expect(page.locator(".whisper")).to_contain_text(re.compile("Supervisor whisper.*Sent.*Offer her", re.S))
    expect(box).to_have_value("")
    expect(box).to_be_focused()
    agent.send(delivery(agent_says("How about Friday?")))
    expect(page.locator(".turn")).to_have_count(3)


def test_dismissing_a_finding_rescores_the_call(account, page):
    page.goto(graded_call(account.agent(), *FALSE_CLAIM))
    finding = page.locator(".finding").first
    press(finding, "Dismiss")
    finding.get_by_label("Why is it wrong?").fill("Booked by hand.")
    press(finding, "Dismiss finding")
    expect(page.locator("#grade .total")).to_have_text("0.80")
    expect(finding).to_contain_text("Dismissed by Desk: Booked by hand.")
    expect(page.locator("#call-back")).to_be_hidden()
    with page.expect_download() as download:
        finding.get_by_role("link", name="Download as a test case").click()
    assert CLAIM in json.dumps(json.loads(Path(download.value.path()).read_text()))
    press(finding, "Undo")
    expect(page.locator("#grade .total")).to_have_text("0.40")


def test_a_call_back_is_marked_and_unmarked(account, page):
    agent = account.agent()
    page.goto(graded_call(agent, *FALSE_CLAIM))
    press(page, "Mark as called back")
    expect(page.locator("#call-back")).to_contain_text("Called back,")
    assert agent.call()["called_back_at"] is not None
    press(page, "Mark as not called back")
    expect(page.locator("#call-back")).to_contain_text("needs a call back")


def test_the_slider_replays_the_call(account, page):
    agent = account.agent()
    path = graded_call(agent, *FALSE_CLAIM)
    answered = next(each["seq"] for each in agent.events() if each["type"] == "tool.returned")
    page.goto(path)
    slider = page.get_by_role("slider", name="Replay")
    slider.press("Home")
    expect(page.locator("#timeline")).to_contain_text("Nothing has been said yet")
    for _ in range(answered - 1):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#replay-event")).to_contain_text("Tool answered")
    expect(slider).to_be_focused()
    assert page.url.endswith(f"?at={answered}")

    page.reload()
    expect(slider).to_have_value(str(answered))
    expect(page.locator("#turn-claim")).to_have_count(0)
    expect(page.locator("#findings")).to_contain_text("Nothing is flagged so far")
    expect(page.locator("#sigma")).to_contain_text(f'"seq": {answered},')
    press(page, "One event back")
    expect(page.locator("#tool-t1")).to_contain_text("Running")
    assert_accessible(page)
    press(page, "Back to the end")
    expect(page.locator("#grade .total")).to_have_text("0.40")
    assert page.url.endswith(path)


def test_dragging_asks_for_one_point_at_a_time_and_a_live_call_is_rejoined(account, page):
    agent = account.agent()
    page.goto(live_call(agent, *chatter(40)))
    asked = []
    page.on("request", lambda request: "?at=" in request.url and asked.append(request.url.partition("=")[2]))
    slider = page.get_by_role("slider", name="Replay")
    slider.evaluate("""slider => {
        for (slider.value = 30; slider.value > 5; slider.stepDown()) slider.dispatchEvent(new Event("input"));
    }""")
    expect(page.locator("#replay-event")).to_contain_text("Event 6 of")
    assert asked == ["30", "6"]
    press(page, "Back to live")
    expect(page.locator(".turn")).to_have_count(40)
    agent.send(delivery(agent_says("Goodbye.")))
    expect(page.locator(".turn")).to_have_count(41)
    page.wait_for_function("() => position.value === position.max")


def test_a_long_call_is_followed_until_the_viewer_scrolls_away(account, page):
    agent = account.agent()
    said = chatter(460)
    page.goto(live_call(agent, *FALSE_CLAIM, *said[:400]))
    expect(page.locator("#turn-n399")).to_be_in_viewport()
    agent.send(delivery(*said[400:440]))
    expect(page.locator("#turn-n439")).to_be_in_viewport()
    expect(page.locator("[data-part]")).to_have_count(20)

    page.locator("#turn-n300").evaluate(
        "turn => new Promise(done => { addEventListener('scroll', done); turn.scrollIntoView(); })"
    )
    agent.send(delivery(*said[440:]))
    expect(page.locator("#turn-n459")).to_be_attached()
    expect(page.locator("#turn-n300")).to_be_in_viewport()

    page.locator("#findings").get_by_role("link", name=CLAIM).click()
    expect(page.locator("#turn-claim")).to_be_focused()
    page.get_by_role("link", name="later entries").click()
    expect(page.locator("#turn-n459")).to_be_attached()


def test_markup_in_a_call_is_only_text(account, page):
    agent = account.agent(name=HOSTILE)
    path = live_call(agent, {"type": "call.started", "caller_number": HOSTILE}, call_id=HOSTILE)
    page.goto(path)
    agent.send(
        delivery(
            caller(f"Please book it. {HOSTILE} <!--region--> {'x' * 300}", turn_id=HOSTILE),
            called(HOSTILE, f"book_{HOSTILE}", {HOSTILE: HOSTILE}),
            returned({"ok": False, "error": HOSTILE}, HOSTILE),
            agent_says(f"{CLAIM} {HOSTILE}", turn_id=f"2{HOSTILE}"),
            {"type": "error", "message": HOSTILE, "code": HOSTILE},
            ended(reason=HOSTILE),
            call_id=HOSTILE,
        )
    )
    expect(page.locator("#call-back")).to_be_visible()
    expect(page.locator(".turn").first).to_contain_text(f"{HOSTILE} <!--region-->")
    page.get_by_role("link", name="See the tool's result").click()
    expect(page.locator(".tool:target")).to_contain_text(f"book_{HOSTILE}")
    for part in ("", "/events", "/events?show=input"):
        page.goto(path + part)
        page.locator("main summary").first.click()
        expect(page.locator("main :is(script, img)")).to_have_count(0)
        assert_accessible(page)


def test_another_accounts_call_is_refused(stranger, page):
    assert page.goto(graded_call(stranger.agent(), *FALSE_CLAIM)).status == 404
    expect(page.locator("main")).to_contain_text("There is no such call")


def test_an_erased_call_leaves_the_page_of_whoever_watches_it(account, page):
    agent = account.agent()
    path = live_call(agent, agent_says("Hello."))
    page.goto(path)
    agent.send(delivery(agent_says("How can I help?")))
    expect(page.locator(".turn")).to_have_count(2)
    assert account.api.delete(path.replace("/console", "/v1")).status_code == 204
    expect(page.locator("main")).to_contain_text("erased while you were watching")
    expect(page.locator(".turn")).to_have_count(0)


def test_erasing_asks_first(account, page):
    agent = account.agent()
    page.goto(graded_call(agent, caller("Hello.")))
    press(page, "Erase call")
    press(page, "Go back")
    assert agent.call() is not None
    press(page, "Erase call")
    press(page.locator("#confirm"), "Erase call")
    page.wait_for_url("**/console/calls")
    assert agent.call() is None
