"""The widget in headless Chromium, on a page of another origin with a strict policy and hostile styles."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import Site, chromium
from tests.support.model_server import Reply, tool_call
from tests.support.speech_server import RATE, hum, samples_of, silence, wav
from tests.support.waiting import eventually
from tests.support.widget import GREETING, turns_of, widget_agent

pytestmark = pytest.mark.slow

STRICT = (
    "default-src 'none'; style-src 'nonce-host'; require-trusted-types-for 'script'; trusted-types 'none'"
)
PAGE = """<!doctype html><html lang="en"><title>Host</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style nonce="host">
  body * { color: red !important; font: italic 40px serif !important; letter-spacing: 5px !important; }
  sidecar-widget, dialog, textarea, p { display: none !important; }
</style>
<h1>A clinic</h1>"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its microphone says something after a second, and again ten seconds later."""
    microphone = tmp_path_factory.mktemp("microphone") / "speech.wav"
    microphone.write_bytes(wav(silence(1.5) + hum(1) + silence(10) + hum(1) + silence(2)))
    with chromium(microphone) as running:
        yield running


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def embed(browser, site, deployed):
    """Opens the site with an agent's snippet in it. `page.complaints` is what the console was told."""
    contexts = []

    def open_page(agent, *, attributes="", script_source=None, **options):
        policy = agent.embedding["content_security_policy"]
        site.policy = f"{STRICT}; {policy.replace(deployed.url, script_source or deployed.url)}"
        site.html = PAGE + agent.embedding["snippet"].replace(" async", f" async {attributes}")
        contexts.append(browser.new_context(**{"permissions": ["microphone"], **options}))
        page = contexts[-1].new_page()
        page.complaints = []
        page.on("console", lambda message: message.type == "error" and page.complaints.append(message.text))
        page.on("pageerror", lambda error: page.complaints.append(str(error)))
        page.goto(site.origin)
        expect(button(page, "Chat with us")).to_be_visible()
        return page

    yield open_page
    for context in contexts:
        context.close()


def button(page, name):
    return page.get_by_role("button", name=name)


def opened(page):
    button(page, "Chat with us").click()
    expect(page.get_by_role("log")).to_contain_text(GREETING)
    return page


def write(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def test_a_whole_chat_by_keyboard_alone(embed, deployed, site, model):
    markup = '<img src=x onerror="document.title=1"><b>bold</b>'
    model.answer = f"You wrote {markup}"
    agent = widget_agent(deployed, site.origin, title="<i>Desk</i>")
    page = embed(agent)
    page.evaluate("addEventListener('keydown', (event) => { window.lastKey = event.key })")
    assert agent.calls() == []

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog", name="<i>Desk</i>")
    expect(dialog).to_have_accessible_description("You are talking to an AI. This chat is saved.")
    expect(dialog).to_contain_text(GREETING)
    page.keyboard.type(f"{markup}\n")
    expect(page.locator("[aria-live=polite]")).to_contain_text(model.answer)
    expect(page.locator(".message p").last).to_have_text(model.answer)
    assert dialog.locator("img, b").count() == 0
    assert page.evaluate("window.lastKey") == "Tab"

    page.keyboard.press("Escape")
    expect(button(page, "Chat with us")).to_be_focused()
    page.keyboard.press("Enter")
    for key in ("Shift+Tab", "Shift+Tab", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(button(page, "Start a new chat")).to_be_focused()
    assert turns_of(agent)[-2:] == [("caller", markup), ("agent", model.answer)]

    page.keyboard.press("Enter")
    expect(page.locator(".message")).to_contain_text([GREETING])
    assert (len(agent.calls()), page.complaints) == (2, [])


@pytest.mark.parametrize(("scheme", "ink"), [("light", "rgb(22, 24, 29)"), ("dark", "rgb(238, 240, 244)")])
def test_it_fills_a_phone_in_its_own_styles(embed, deployed, site, model, scheme, ink):
    phone = {"viewport": {"width": 320, "height": 568}, "color_scheme": scheme, "reduced_motion": "reduce"}
    page = opened(embed(widget_agent(deployed, site.origin), attributes='data-accent="#ffd400"', **phone))
    write(page, "w" * 300)

    expect(page.locator(".visitor p")).to_have_css("color", "rgb(0, 0, 0)")
    expect(page.get_by_text("Of course.").first).to_be_in_viewport()
    for name, value in {"color": ink, "font-size": "15px", "letter-spacing": "normal"}.items():
        expect(page.locator(".agent p").first).to_have_css(name, value)
    assert page.get_by_role("dialog").bounding_box() == {"x": 0, "y": 0, "width": 320, "height": 568}
    assert page.get_by_role("log").evaluate("(log) => log.scrollWidth <= log.clientWidth")


def test_an_unlisted_origin_tells_the_developer_why(embed, deployed, site):
    page = embed(widget_agent(deployed))
    button(page, "Chat with us").click()
    expect(page.get_by_role("log")).to_have_text("Chat is not available on this page.")
    assert f"'{site.origin}' is not in the agent's widget.origins" in page.complaints[0]


def test_a_refused_message_returns_to_the_field(embed, deployed, site, model):
    page = opened(embed(widget_agent(deployed, site.origin, limits={"visitor_messages_per_minute": 1})))
    write(page, "One")
    write(page, "Two")
    expect(page.get_by_role("log")).to_contain_text("too many messages")
    expect(page.get_by_role("textbox")).to_have_value("Two")


def test_a_spoken_question_and_a_barge_in(embed, deployed, site, model, speech):
    speech.transcripts.extend(["When are you open?", "Stop, thank you."])
    speech.sounds.append(wav(hum(25)))
    model.script("We open at nine. We close at five.", Reply("Goodbye.", [tool_call("end_call", {})]))
    agent = widget_agent(deployed, site.origin)
    page = opened(embed(agent))
    button(page, "Talk by voice").click()

    expect(page.get_by_text("Speaking…")).to_be_visible()
    expect(button(page, "Start a new chat")).to_be_visible()
    said = ["When are you open?", "We open at nine.", "Stop, thank you.", "Goodbye."]
    assert [text.strip() for text in page.locator(".message p").all_text_contents()[1:]] == said
    assert [text for _, text in turns_of(agent)[-4:]] == said
    assert 1 < len(samples_of(speech.heard[0]["file"])) / RATE < 3
    assert page.complaints == []


def test_voice_works_under_a_nonce_and_a_cough_only_pauses_it(embed, deployed, site, model, speech):
    speech.transcripts.extend(["When are you open?", ""])
    speech.sounds.append(wav(hum(12)))
    model.answer = "We open at nine. We close at five."
    page = embed(widget_agent(deployed, site.origin), attributes='nonce="host"', script_source="'nonce-host'")
    button(opened(page), "Talk by voice").click()

    expect(page.locator(".agent p").last).to_have_text(model.answer)
    eventually(lambda: len(speech.heard) == 2)
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("transcript", "sound", "note"),
    [
        (500, None, "can't hear you"),
        ("Hi", 500, "Voice is not working"),
        ("Hi", b"?", "Voice is not working"),
    ],
)
def test_failed_voice_says_so_and_typing_goes_on(
    embed, deployed, site, model, speech, transcript, sound, note
):
    speech.transcripts.append(transcript)
    speech.sounds.append(sound)
    page = opened(embed(widget_agent(deployed, site.origin)))
    button(page, "Talk by voice").click()

    expect(page.get_by_role("log")).to_contain_text(note)
    expect(button(page, "Talk by voice")).to_have_attribute("aria-pressed", "false")
    expect(page.locator(".agent")).to_have_count(1 if transcript == 500 else 2)
    model.answer = "Still here."
    write(page, "Hello?")
    expect(page.locator(".agent p").last).to_have_text("Still here.")


def test_a_refused_microphone_says_so(embed, deployed, site):
    page = opened(embed(widget_agent(deployed, site.origin), permissions=[]))
    button(page, "Talk by voice").click()
    expect(page.get_by_role("log")).to_contain_text("The microphone is not available")
