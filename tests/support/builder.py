"""Factory agents for the console's pages, and the steps that its forms share."""

from pathlib import Path

import yaml
from playwright.sync_api import expect

from tests.support.console import HOSTILE

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
EXAMPLES = Path(__file__).parents[2] / "examples"
RECEPTIONIST = yaml.safe_load((EXAMPLES / "receptionist.yaml").read_text())
RECEPTIONIST["toolbox"]["transfers"][0]["number"] = "+12025550143"
PLAIN_SCHEMA = {
    "type": "object",
    "properties": {"prescription": {"type": "string", "description": "Its number"}, "n": {"type": "integer"}},
    "required": ["prescription"],
}
# Every setting away from its default, in the shapes that a form is most likely to spoil.
EVERYTHING = {
    "name": HOSTILE,
    "tools": yaml.safe_load((EXAMPLES / "tools.yaml").read_text())["tools"],
    "upstream": {"base_url": "http://127.0.0.1:9/v1", "model": "own", "api_key": "upstream-key"},
    "conversation": {
        "prompt": "",
        "greeting": "",
        "notices": {"ai": f"Two\nlines {HOSTILE}", "recording": False},
        "variables": {"a.b": "dotted", "empty": "", "__proto__": HOSTILE},
        "tools": [],
        "lines": {"wait": "Bear\nwith me."},
        "model_timeout_seconds": 2.5,
        "stages": [
            {
                "name": "<b>one</b>",
                "goal": f"First\nsecond {HOSTILE} {'x' * 300}",
                "prompt": "A\n\n  B",
                "tools": ["send_sms", "verify", "order_refill"],
                "exits": [
                    {"to": "2", "when": HOSTILE, "requires": ["order_refill", "send_sms"]},
                    {"to": "2"},
                ],
            },
            {"name": "2", "goal": "End.", "requires": ["verify"]},
        ],
    },
    "toolbox": {
        "signing_secret": SECRET,
        "http": [
            {
                "name": "order_refill",
                "description": HOSTILE,
                "url": "http://127.0.0.1:9/refills",
                "parameters": PLAIN_SCHEMA,
                "timeout_seconds": 0.3,
                "action": "order",
                "writes": True,
                "success": "ok",
                "failure": "error",
                "pending": "status == 'queued'",
            },
            {
                "name": "verify",
                "description": "Who is it?",
                "url": "http://127.0.0.1:9/verify",
                "writes": False,
                "parameters": {"type": "object", "properties": {"pin": {"enum": [1, None], "default": None}}},
            },
            {"name": "bare", "description": "No arguments.", "url": "http://127.0.0.1:9/bare"},
        ],
        "appointments": {
            "timezone": "Asia/Kolkata",
            "hours": {"sat": ["9:00 - 12:00", "20:00–24:00"], "sun": []},
            "services": [{"name": HOSTILE, "minutes": 45}, {"name": "quick", "minutes": 5}],
            "closures": ["2030-12-25", {"first": "2030-08-01", "last": "2030-08-14", "hours": "13:00-17:00"}],
            "step_minutes": 15,
            "notice_minutes": 60,
            "horizon_days": 30,
            "most_per_caller": 2,
            "book": "shared",
        },
        "sms": {"other_numbers_in": ["US", "CA"], "most_per_call": 1},
        "transfers": [{"name": HOSTILE, "number": "+14155550100", "description": "Bills\nand more"}],
        "knowledge": f"# Parking\n{HOSTILE}",
        "take_message": False,
        "end_call": False,
    },
    "phone": {
        **dict.fromkeys(("language", "voice", "tts_provider", "transcription_provider"), "x"),
        **dict.fromkeys(("apology", "transfer_apology", "transfer_unanswered", "voicemail"), f"A\n{HOSTILE}"),
        "record": False,
        "detect_machines": False,
        "fallback_number": "+14155550101",
        "max_minutes": 5,
        "silence_seconds": 7,
    },
    "widget": {
        "origins": ["https://b.example", "http://127.0.0.1:9"],
        "title": HOSTILE,
        "notice": "Be\nkind.",
        "voice": False,
        "language": "fr",
        "limits": {"idle_seconds": 1.5, "agent_messages_per_minute": 1_000_000},
    },
}


def stored(agent):
    return agent.server.api.get(f"/v1/agents/{agent.id}").json()


def save(form, label="Save"):
    """Send a form, and wait until the page has been shown afresh."""
    with form.page.expect_response(lambda response: response.request.method != "GET") as answered:
        form.get_by_role("button", name=label, exact=True).click()
    expect(form.page.locator("form[aria-busy=true]")).to_have_count(0)
    return answered.value.status


def go_ahead(within, label):
    """Press a button that asks first. Gives the question."""
    within.get_by_role("button", name=label).click()
    dialog = getattr(within, "page", within).locator("#confirm")
    question = dialog.locator("p").inner_text()
    dialog.get_by_role("button", name=label).click()
    return question


def fault_at(field):
    expect(field).to_have_attribute("aria-invalid", "true")
    return field.page.locator(f"#{field.get_attribute('aria-errormessage')}").inner_text()
