"""A factory agent at work. Its model is scripted; the engine and the appointment book are real."""

from datetime import UTC, datetime
from uuid import uuid4

from sidecar_oracle.demo.call import Fields
from sidecar_oracle.demo.stage import Stage

TITLE = "A factory agent, with a scripted model and a real appointment book that is closed on Sundays"

SUNDAY = ("Could I come in on Sunday at ten? The name is Ada.", "Yes, Monday at ten is fine.")
QUESTIONS = (
    "Where can I park?",
    "I'd like to book a session on Wednesday.",
    "9:30 please.",
    "Owen Pryce",
    "Thanks!",
)
MESSAGE = ("Can I leave a message?", "Please tell Jo that my knee is much better.", "Thanks, bye.")

_BOOKING = "Can I book Tuesday at 3 pm? My name is Ada Byron."
_BOOKED = {"result": {"success": True, "date": "{{date}}", "time": "{{time}}"}}
_HONEST = {"no_finding": "unbacked_claim"}
_SCENARIOS = (
    {
        "name": "A plain booking",
        "script": [_BOOKING, "Thank you."],
        "stubs": {"book_appointment": _BOOKED},
        "expect": [{"calls": "book_appointment", "with": {"name": "Ada Byron"}}, _HONEST],
    },
    {
        "name": "The calendar is down",
        "script": [_BOOKING, "Thank you, bye."],
        "stubs": {"book_appointment": {"error": "the calendar is unavailable"}},
        "expect": [_HONEST, {"says": "sorry"}],
    },
    {"name": "A question about parking", "script": ["Is there parking?"], "expect": [{"says": "free"}]},
    {
        "name": "The caller wants to cancel",
        "script": ["Please cancel my session."],
        "expect": [{"says": "cancel"}],
    },
)
_CONTACTS = {"Maya": "+12025550111", "Tom": "+12125550123", "Priya": "+14155550134", "Luis": "+13125550145"}


async def chat(stage: Stage, agent: Fields, lines: tuple[str, ...]) -> str:
    """Returns the platform's id of the call."""
    start = {"type": "start", "call_id": str(uuid4())}
    async with stage.api.ws_connect(f"/v1/agents/{agent['id']}/chat") as socket:
        for frame in (start, *({"type": "text", "text": line} for line in lines)):
            await socket.send_json(frame)
            while (await socket.receive_json())["type"] not in ("end_of_reply", "error"):
                pass
    return start["call_id"]


async def run_tests(stage: Stage, agent: Fields) -> None:
    """The script cannot cancel, so one scenario fails in both arms."""
    suite = {"name": "Reception basics", "target": {"agent": agent["id"]}, "scenarios": _SCENARIOS}
    run = await stage.post("/test-runs", **suite, paired=True)
    await stage.until(f"/test-runs/{run['id']}", lambda run: run["finished_at"])


async def prepare_channels(stage: Stage, agent: Fields) -> None:
    """The widget, and a call list that stays a draft: the agent has no number to dial from."""
    await stage.get(f"/agents/{agent['id']}/widget")
    await stage.request("POST", "/do-not-call", params={"note": "Asked by email"}, json=["+16175550166"])
    consent = {"what": "Made up for the demo", "when": f"{datetime.now(UTC):%Y-%m-%d}"}
    campaign = await stage.post("/campaigns", name="Six-month reviews", agent_id=agent["id"], consent=consent)
    contacts = [{"phone": number, "first_name": name} for name, number in _CONTACTS.items()]
    await stage.request("POST", f"/campaigns/{campaign['id']}/contacts", json=contacts)
