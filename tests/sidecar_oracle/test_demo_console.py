"""`sidecar demo --serve`, as its visitor finds it."""

import json
import re
from collections import Counter
from datetime import datetime

import httpx
import pytest
from websockets.sync.client import connect

from tests.support.demo import Demo
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    ignored = {
        "database_url": "postgresql:///real?host=/nonexistent",
        "model": "real",
        "model_base_url": "unusable",
    }
    with Demo("demo", "--serve", folder=folder, **ignored) as running:
        running.open()
        yield running
        assert running.stop() == 0
    assert not re.search("Traceback|ERROR", running.output)
    assert not running.data_dir.exists()


def test_the_link_signs_in_once_and_no_section_is_empty(demo):
    with httpx.Client(base_url=demo.url, timeout=30, trust_env=False, follow_redirects=True) as browser:
        assert "<strong>Demo.</strong>" in browser.get(demo.link).text
        sections = "calls quality quality/lift quality/test-runs directives memory agents settings/usage"
        for section in ("", *sections.split(), "settings/webhooks"):
            page = browser.get(f"/console/{section}")
            assert (section, page.status_code, 'class="empty"' in page.text) == (section, 200, False)
        assert browser.get(demo.link).status_code == 401


def test_calls_span_two_weeks_from_numbers_that_are_nobodys(demo):
    calls = demo.listed("/calls", limit=1000)
    assert (
        len({datetime.fromisoformat(call["started_at"]).date() for call in calls if call["started_at"]}) >= 14
    )
    assert all(
        re.fullmatch(r"\+1\d{3}55501\d\d", call["caller_number"]) for call in calls if call["caller_number"]
    )
    assert 4 <= len(demo.listed("/calls", call_back="open")) <= 12
    assert len({call["label"] for call in calls} - {None}) == 5


def test_the_showpiece_has_every_kind_of_help(demo):
    path = f"/calls/{demo.listed('/calls', q='cracked', status='ended')[-1]['id']}"
    call = demo.get(path)
    assert [(each["kind"], each["corrected"]) for each in call["findings"]] == [("unbacked_claim", True)]
    assert Counter(whisper["source"] for whisper in call["whispers"]) == {
        "oracle": 1,
        "reflex": 2,
        "memory": 1,
    }
    assert call["belief"]["identity"] == "Dana Whitfield"
    assert {"penicillin", "the afternoon"} <= {
        entry["value"] for entry in demo.get(f"{path}/ledger")["entries"]
    }


def test_directives_lift_tests_memory_and_operations_have_something_to_show(demo):
    def statuses(name):
        return [version["status"] for version in demo.listed(f"/agents/{demo.agents[name]}/directives")]

    assert (statuses("Kestrel"), statuses("Brightwater")) == (["proposed", "canary", "active"], ["proposed"])
    assert demo.get("/objective/lift")["score"]["status"] == "measured"
    [run] = demo.listed("/test-runs")
    assert [run["counts"][arm]["passed"] for arm in ("supervised", "unsupervised")] == [3, 2]
    long_call = demo.listed("/calls", agent=demo.agents["Alder"])[0]
    prompts = demo.listed(f"/calls/{long_call['id']}/prompts")
    assert {each["fate"] for each in prompts[-1]["messages"]} == {"kept", "shrunk", "dropped", "pinned"}
    [evaluation] = demo.listed("/memory-evaluations")
    assert evaluation["present"]["fading"] > evaluation["present"]["window"]
    refusals = demo.listed(f"/agents/{demo.agents['Brightwater']}/refusals")
    assert {refusal["reason"] for refusal in refusals} == {"bad_signature", "wrong_token", "malformed"}
    assert [campaign["status"] for campaign in demo.listed("/campaigns")] == ["draft"]
    assert all(demo.listed(f"/webhooks/{hook['id']}/deliveries") for hook in demo.listed("/webhooks"))
    usage = demo.get("/usage")["total"]
    assert usage["cost"] > 0
    assert {role["model"] for role in usage["roles"]} == {"scripted"}


def test_a_persons_whisper_reaches_a_live_call(demo):
    def whispered():
        for call in demo.listed("/calls", status="live"):
            sent = demo.api.post(f"/calls/{call['id']}/whispers", json={"text": "Offer Friday too."})
            return sent.is_success and sent.json()["status"] in ("sent", "confirmed")
        return False

    eventually(whispered, timeout=90)


def test_the_factory_agent_answers_a_visitor_and_books_twice(demo):
    address = f"{demo.url.replace('http', 'ws')}/v1/agents/{demo.agents['Harbour']}/chat"
    with connect(address, additional_headers=demo.key, proxy=None) as socket:

        def reply_to(**frame):
            socket.send(json.dumps(frame))
            said = []
            while (heard := json.loads(socket.recv(30)))["type"] != "end_of_reply":
                assert heard["type"] != "error", heard
                said.append(heard["text"] if heard["type"] == "say" else "")
            return " ".join(" ".join(said).split())

        reply_to(type="start", test=True)
        for words, expected in (
            ("Sing me a song", "I follow a script"),
            ("Where can I park?", "Parking is free"),
            ("When are you open?", "nine to five"),
            ("I'd like an appointment", "Which day"),
            ("thursday", "On Thursday I have 9:00 AM"),
            ("2pm", "What name"),
            ("Grace", "booked for Thursday at 2:00 PM"),
            ("And book Saturday at 11, I'm Grace", "couldn't book it"),
            ("Friday at 11 then", "booked for Friday at 11:00 AM"),
            ("Thanks, bye", "Goodbye"),
        ):
            assert expected in reply_to(type="text", text=words)
