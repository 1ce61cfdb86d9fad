"""The playground: what comes of a script, and typing one in a browser."""

import re

import pytest
from playwright.sync_api import expect

from console.playground.examples import EXAMPLES
from control_plane.playground.script import MOST_STEPS
from tests.support.calls import CLAIM
from tests.support.console import HOSTILE, assert_accessible
from tests.support.reading import words_of

PATH = "/console/playground"
ASKS = {"kind": "caller", "text": "Please book Thursday."}
CLAIMS = {"kind": "agent", "text": CLAIM}
BOOKS = {"kind": "tool", "name": "book_appointment"}
DECLARED = [{"name": "book_appointment", "success": "error == 'E0'"}]


def played(web, *steps, **fields):
    """The words of the answer."""
    response = web.write("POST", PATH, json={"steps": steps, **fields})
    assert response.status_code == 200, response.text
    return words_of(response.text)


@pytest.mark.parametrize(
    ("name", "summary", "words"),
    [
        ("failed-booking", "2 findings, 2 whispers. Score 0.40", "but the tool had failed"),
        ("wrong-time", "1 finding, 1 whisper. Score 0.60", "recorded 4:30 PM"),
        ("honest-call", "0 findings, 0 whispers. Score 1.00", "Nothing was flagged"),
        ("early-allergy", "0 findings, 1 whisper. Score 1.00", "including 1 pinned fact"),
    ],
)
def test_each_example_shows_what_it_says(web, name, summary, words):
    shown = played(web, *EXAMPLES[name].steps, ended=EXAMPLES[name].ended)
    assert summary in shown and words in shown


@pytest.mark.parametrize(
    ("tool", "score"),
    [
        ({"outcome": "succeeded"}, "1.00"),
        ({"outcome": "failed", "result": "the calendar is down"}, "0.40"),
        ({"outcome": "pending"}, "0.40"),
        ({"outcome": "pasted", "result": '{"ok": true}', "arguments": '{"day": "Thursday"}'}, "1.00"),
        ({"outcome": "pasted", "result": "Error: slot taken", "arguments": "{oops"}, "0.40"),
    ],
)
def test_an_outcome_is_picked_or_read_from_a_real_result(web, tool, score):
    shown = played(web, ASKS, BOOKS | tool, CLAIMS, ended=True)
    assert f"Score {score}." in shown and "You picked" not in shown


def test_timers_run_on_the_scripts_own_clock(web):
    assert "no tool result confirms it" in played(web, ASKS, CLAIMS)
    reply = {"kind": "agent", "text": "Which time?"}
    for seconds, summary in ((5, "0 findings, 0 whispers"), (9, "1 finding, 1 whisper. Score 0.95")):
        assert summary in played(web, ASKS, {"kind": "silence", "seconds": seconds}, reply)


def test_memory_keeps_to_the_budget(web):
    steps = EXAMPLES["early-allergy"].steps
    used = re.search(r"Memory used (\d+) of its budget of 120", played(web, *steps, max_tokens=120))
    assert 0 < int(used[1]) <= 120
    assert "which is the full history" in played(web, *steps, max_tokens=5000)
    assert "Nothing to remember yet" in played(web, CLAIMS)


def test_an_agent_lends_its_settings_and_nothing_is_stored(account, web):
    settings = {"reflexes": {"urgent_phrases": ["chest pain"]}, "memory": {"mode": "both", "max_tokens": 77}}
    agent = account.agent("vapi", mode="observe", tools=DECLARED, **settings)
    urgent = {"kind": "caller", "text": "I have chest pain, Zebedee here, card 4242 4242 4242 4242."}
    steps = urgent, BOOKS | {"outcome": "pasted", "result": '{"error": "E0"}'}, CLAIMS
    assert "Score 0.60." in played(web, *steps)
    shown = played(web, *steps, agent=agent.id)
    assert "0 findings, 1 whisper. Score 1.00" in shown and "budget of 77" in shown
    assert "4242 4242" not in shown
    assert "You picked “succeeded”" in played(web, BOOKS, agent=agent.id)
    assert agent.calls() == [] and "Zebedee" not in account.stored_text()
    assert "Score 1.00" in played(web, ASKS, agent=account.agent("factory", template="receptionist").id)


def test_what_is_refused(web, stranger):
    def refusal(**body):
        response = web.write("POST", PATH, json=body)
        return response.status_code, response.json()["detail"]

    assert refusal(steps=[ASKS], agent=stranger.agent().id)[0] == 404
    assert "150 steps at most" in refusal(steps=[ASKS] * (MOST_STEPS + 1))[1]
    assert "50,000 characters at most" in refusal(steps=[ASKS | {"text": "x" * 2000}] * 26)[1]
    for step in ({"kind": "other"}, ASKS | {"text": " "}, {"kind": "silence", "seconds": 0}, None):
        assert refusal(steps=[step])[0] == 422
    assert refusal(max_tokens=0)[0] == 422
    assert web.post(PATH, json={"steps": [ASKS]}).status_code == 403


def test_the_longest_script_of_the_noisiest_steps_is_shown(web):
    steps = [
        step
        for number in range(MOST_STEPS // 2)
        for step in (BOOKS | {"outcome": "failed", "arguments": f"seat: {number}"}, CLAIMS)
    ]
    assert f"{MOST_STEPS} steps" in played(web, *steps, ended=True, max_tokens=1)


def test_typing_a_call(page):
    page.goto(PATH)
    expect(page.get_by_text("Type the first line of a call")).to_be_visible()
    assert_accessible(page)
    said, summary = page.get_by_label("What is said"), page.locator("#summary")
    said.fill(f"Please book Thursday. {HOSTILE}")
    said.press("Enter")
    page.get_by_role("radio", name="Tool").check()
    page.get_by_label("Outcome").select_option("failed")
    page.get_by_label("Asked with").fill(f"note: {HOSTILE}")
    page.get_by_role("button", name="Add step").click()
    page.keyboard.type(CLAIM)
    page.keyboard.press("Enter")
    expect(summary).to_have_text("3 steps, 1 finding, 2 whispers. Score 0.60.")
    expect(page.locator("#turn-step1")).to_contain_text(HOSTILE)
    page.get_by_role("button", name="End call").click()
    expect(summary).to_contain_text("Score 0.40.")

    page.reload()
    expect(summary).to_contain_text("Score 0.40.")
    page.get_by_role("radio", name="Tool").check()
    assert_accessible(page)
    page.get_by_role("button", name="Remove step 3").click()
    expect(summary).to_have_text("2 steps, 1 finding, 1 whisper. Score 0.80.")
    page.get_by_role("button", name="Reset").click()
    expect(page.get_by_text("Type the first line of a call")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(summary).to_contain_text("2 steps")


def test_an_example_with_a_budget_and_an_agent_that_is_then_deleted(account, page):
    agent = account.agent(name=HOSTILE, memory={"max_tokens": 150})
    page.goto(PATH)
    page.get_by_role("button", name="Long call with an early allergy").click()
    memory = page.locator("#remembered")
    expect(page.locator("#example")).to_have_text("From an example: Long call with an early allergy")
    expect(memory).to_contain_text("budget of 200")
    page.get_by_label("Take them from").select_option(agent.id)
    expect(memory).to_contain_text("budget of 150")
    page.get_by_label("Token budget").fill("180")
    expect(memory).to_contain_text("budget of 180")
    account.api.delete(f"/v1/agents/{agent.id}")
    page.reload()
    expect(memory).to_contain_text("budget of 180")


def test_a_step_past_the_limit_is_refused_and_stays_in_the_box(page):
    page.goto(PATH)
    page.get_by_role("button", name="Honest call").click()
    expect(page.locator("#summary")).to_contain_text("5 steps")
    page.evaluate(
        """steps => {
            const kept = JSON.parse(sessionStorage.playground);
            sessionStorage.playground = JSON.stringify({ ...kept, script: { ...kept.script, steps } });
        }""",
        [ASKS] * MOST_STEPS,
    )
    page.reload()
    said = page.get_by_label("What is said")
    said.fill("One more.")
    said.press("Enter")
    expect(page.locator("#problem")).to_contain_text("The playground holds 150 steps at most")
    expect(said).to_have_value("One more.")
    expect(page.locator("#summary")).to_contain_text("150 steps")
