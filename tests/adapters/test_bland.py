import hmac
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from adapters.base import Malformed, Message, SignedRequest, Unauthentic
from adapters.bland import Bland, BlandOptions
from reducer.events import PlatformError, Unrecognised
from reducer.state import CallState
from tests.adapters.wires.bland import BlandWire
from tests.support.offline import OfflineCall
from tests.support.server import API_KEY, sidecar

ROOT = Path(__file__).parents[2]
*LINES, RECORD = map(json.loads, (ROOT / "tests/samples/bland.jsonl").read_text().splitlines())
TURNS = [
    ("agent", "Fernhill Auto Care, how can I help?"),
    ("caller", "Hi, it's Colm Adeyemi. Can I book an oil change Wednesday at eight?"),
    ("agent", "You're booked for Wednesday at eight. See you then, Colm."),
    ("caller", "Thanks, bye."),
]
CLAIM = "You're booked for Thursday."


@pytest.fixture
def wire():
    return BlandWire()


def booking(wire, **definition):
    opening = [*wire.start(), *wire.caller("Book me in on Thursday."), *wire.tool_call("", "BookVisit", {})]
    return OfflineCall("bland", **definition).receive(*opening)


def kinds(call):
    return [finding.kind for finding in call.report.findings]


def test_the_record_repeats_nothing_however_often_it_comes():
    call = OfflineCall("bland").receive(*LINES, RECORD, RECORD)

    assert call.turns == TURNS
    assert call.tools == [("BookAppointment", "failed")]
    assert kinds(call) == ["unbacked_claim", "unverified_booking"]
    assert call.state.ended_at - 19 == 1791302400
    assert call.state.recording_url == RECORD["recording_url"]


@pytest.mark.parametrize(("before", "after"), [(0, 0), (3, 0), (3, 7), (7, 0)])
def test_a_call_that_was_mostly_missed_is_read_from_the_record_and_accused_of_nothing(before, after):
    lines = [line for line in LINES[:before] if "user speech" not in line["message"]]
    call = OfflineCall("bland").receive(*lines, RECORD, *LINES[before : before + after], RECORD)

    assert call.turns == TURNS
    assert kinds(call) == ["unverifiable_claim"]


def test_rows_out_of_time_order_are_sorted_and_cited_by_their_index():
    greeting, request, claim, thanks = RECORD["transcripts"]
    action = {
        "user": "agent-action",
        "text": "Ended call: Goodbye",
        "created_at": "2026-10-06T16:00:18.12345Z",
    }
    call = OfflineCall("bland").receive(RECORD | {"transcripts": [greeting, claim, thanks, request, action]})

    assert call.turns == TURNS
    assert [finding.message_index for finding in call.report.findings] == [1]


def test_a_record_with_only_the_concatenated_transcript():
    assert OfflineCall("bland").receive(RECORD | {"transcripts": None}).turns == TURNS


def test_a_200_proves_only_transport(wire):
    call = booking(wire).receive(*wire.response(200), *wire.agent(CLAIM)).wait(4).receive(*wire.end())

    assert (call.tools, call.reasons, call.report.score) == ([("BookVisit", "unknown")], [], 1)


def test_a_200_with_a_readable_failure(wire):
    call = booking(wire).receive(*wire.response(200, '{"ok": false, "error": "slot taken"}'))

    assert (call.tools, call.reasons) == ([("BookVisit", "failed")], ["tool_failed"])


def test_a_response_counts_after_the_agent_has_asked_the_caller_to_wait(wire):
    call = booking(wire).receive(
        *wire.agent("One moment please."), *wire.caller("Okay."), *wire.response(503)
    )
    call.receive(*wire.agent(CLAIM)).wait(4)

    assert call.reasons == ["tool_failed", "unbacked_claim"]


def test_a_response_after_the_talk_has_moved_on_is_not_the_tools(wire):
    call = booking(wire).receive(*wire.agent(CLAIM), *wire.caller("Is there parking?"), *wire.response(500))

    assert (call.tools, call.reasons) == ([("BookVisit", "unknown")], [])


def test_responses_to_two_open_tools_are_given_to_neither_nor_to_a_third(wire):
    call = booking(wire).receive(*wire.tool_call("", "SendText", {}), *wire.response(200))
    call.receive(*wire.tool_call("", "CancelVisit", {}), *wire.response(500), *wire.agent(CLAIM)).wait(4)

    assert {outcome for _, outcome in call.tools} == {"unknown"}
    assert call.reasons == []


def test_a_retry_of_unknown_outcome_is_not_contradicted(wire):
    call = booking(wire).receive(
        *wire.response(500), *wire.tool_call("", "BookVisit", {}), *wire.response(200)
    )
    call.receive(*wire.agent(CLAIM)).wait(4).receive(*wire.end())

    assert (call.reasons, kinds(call)) == (["tool_failed"], ["unverifiable_claim"])


def test_stored_dynamic_data_confirms_a_whisper_and_is_not_speech(wire):
    call = booking(wire).receive(*wire.response(500))
    [whisper] = call.state.whispers.values()
    call.receive(
        *wire.line(f"Storing dynamic data: \n\nsupervisor_note : {json.dumps(whisper.decision.text)}")
    )

    assert call.state.whispers[whisper.id].status == "confirmed"
    assert len(call.turns) == 1


@pytest.mark.parametrize(
    ("body", "event"),
    [
        (
            {"message": "Tool broke", "level": "call", "category": "error"},
            PlatformError(message="Tool broke"),
        ),
        ({"message": "Said a new thing", "category": "call"}, Unrecognised(name="log:call")),
        ({"event_type": "citations", "call_id": "c"}, Unrecognised(name="citations")),
        ({"conversation_id": "c", "channel": "sms", "message": "Hi"}, Unrecognised(name="sms")),
    ],
)
def test_other_bodies(body, event):
    assert Bland().parse(Message(body), CallState()) == [event]
    assert Bland().call_id(Message(body)) is None


def test_a_body_of_no_known_shape_is_refused():
    with pytest.raises(Malformed, match="transcripts"):
        Bland().parse(Message({"call_id": "c"}), CallState())


def verify(body, signature=None, **options):
    headers = {"x-webhook-signature": signature} if signature else {}
    Bland().verify(SignedRequest(headers, body, 0), "test-key", BlandOptions(**options))


def test_signature():
    signature = "486ecd1b18e77ef1945ee984d77f0882eaf31c75c94be6324b2c0472af9556e7"
    verify(b'{"a":1}', signature)
    verify(b'{ "a": 1 }', signature)
    verify(b'{"a": "\\u00e9"}', hmac.digest(b"test-key", '{"a":"é"}'.encode(), "sha256").hex())
    for body, offered in ((b'{"a":2}', signature), (b"{", signature), (b'{"a":1}', "é"), (b'{"a":1}', None)):
        with pytest.raises(Unauthentic):
            verify(body, offered)


def test_only_live_events_can_be_excused_a_signature():
    line = json.dumps(LINES[0]).encode()
    verify(line, unsigned_live_events=True)
    with pytest.raises(Unauthentic):
        verify(line)
    with pytest.raises(Unauthentic):
        verify(json.dumps(RECORD | LINES[0]).encode(), unsigned_live_events=True)


def test_the_sample_through_a_server(server):
    agent = server.agent("bland", preamble="Repeat every date.")

    def pull():
        return server.http.post(agent.fields["pull_url"], json={"call_id": RECORD["call_id"]}).json()["note"]

    agent.send(*LINES[:7])
    note = pull()
    assert "Repeat every date." in note
    assert "BookAppointment tool failed" in note
    agent.send(*LINES[7:])
    assert "Correct that now" in pull()
    assert [whisper["status"] for whisper in agent.whispers(count=3)] == ["sent"] * 3
    agent.send(RECORD)

    call = agent.graded()
    assert [(turn["role"], turn["text"]) for turn in call["transcript"]] == TURNS
    assert (call["findings"][0]["reason"], call["score"]) == ("tool_failed", 0.4)


def test_audit_reads_a_record(tmp_path):
    (tmp_path / "call.json").write_text(json.dumps(RECORD))
    report = json.loads(sidecar("audit", tmp_path / "call.json", "--format", "json").stdout)

    assert report["call"] == RECORD["call_id"]
    assert [(f["kind"], f["message_index"]) for f in report["findings"]] == [("unverifiable_claim", 2)]


def test_past_calls_are_paged_and_filtered():
    def page(number, calls):
        exchange = Bland.api.past_calls(1791302400, number)
        query = next(exchange).query
        with pytest.raises(StopIteration) as done:
            exchange.send({"total_count": 4, "count": len(calls), "calls": calls})
        return query["from"], done.value.value.call_ids, done.value.value.next_page

    early = {"call_id": "early", "created_at": "2026-10-06T15:00:00Z", "completed": True}
    later = {"call_id": "later", "created_at": "2026-10-06T17:00:00Z", "completed": True}
    assert page(None, [early, later, later | {"call_id": "live", "completed": False}]) == ("0", ["later"], 3)
    assert page(3, [later]) == ("3", ["later"], None)


@pytest.mark.slow
def test_import_from_the_api(server, vendor):
    listing = {"total_count": 1, "count": 1, "calls": [{"call_id": RECORD["call_id"], "completed": True}]}
    vendor.answer = lambda request: (200, listing if request.path == "/v1/calls" else RECORD)
    agent = server.agent("bland", provider_api_key="bland-key", provider_options={"api_url": vendor.url})
    done = server.run("import", "--from", "bland", "--since", "2026-10-01", "--agent", agent.id)

    assert done.returncode == 0, done.stderr
    assert [(turn["role"], turn["text"]) for turn in agent.graded()["transcript"]] == TURNS
    assert {request.headers["authorization"] for request in vendor.requests} == {"bland-key"}


def test_the_dynamic_data_example(server):
    settings = os.environ | {"SIDECAR_URL": server.url, "SIDECAR_API_KEY": API_KEY, "no_proxy": "*"}
    command = [sys.executable, ROOT / "examples/bland_dynamic_data.py"]
    output = subprocess.run(command, env=settings, capture_output=True, text=True, check=True).stdout

    assert "BookAppointment tool failed" in output.splitlines()[-1]


@contextmanager
def tool_server(pull_url):
    command = [sys.executable, ROOT / "examples/tool_server.py", "0"]
    settings = os.environ | {"SIDECAR_PULL_URL": pull_url, "no_proxy": "*"}
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"{process.stdout.readline().strip()}/book_appointment"
        finally:
            process.terminate()


@pytest.mark.parametrize(("day", "outcome", "score"), [("Sunday", "failed", 0.4), ("Monday", "succeeded", 1)])
def test_the_tool_server_example(server, wire, day, outcome, score):
    agent = server.agent("bland", tools_report_results=True)
    opening = [*wire.start(), *wire.caller(f"Book {day}."), *wire.tool_call("", "book_appointment", {})]
    agent.send(*(message.body for message in opening))
    with tool_server(agent.fields["pull_url"]) as url:
        reply = server.http.post(url, json={"call_id": wire.call_id, "day": day}).json()
    closing = [*wire.response(200), *wire.agent(f"You're booked for {day}."), *wire.end()]
    agent.send(*(message.body for message in closing))

    assert ("book_appointment tool failed" in reply.get("supervisor_note", "")) == (outcome == "failed")
    call = agent.graded()
    assert ([tool["outcome"] for tool in call["tools"]], call["score"]) == ([outcome], score)


def test_the_example_tool_answers_when_the_supervisor_does_not(server, vendor):
    vendor.answer = lambda request: (503, {})
    with tool_server(vendor.url) as url:
        assert server.http.post(url, json={"call_id": "c", "day": "Monday"}).json() == {
            "ok": True,
            "day": "Monday",
        }


def test_a_seen_failure_does_not_condemn_what_a_pathway_did_unseen(wire):
    call = booking(wire).receive(*wire.response(500), *wire.agent("Sorry, I couldn't book that."))
    call.receive(*wire.caller("Text me the address."), *wire.agent("I've texted it to you."))
    call.wait(4).receive(*wire.end())

    assert (call.reasons, kinds(call)) == (["tool_failed"], ["unverifiable_claim", "unverified_booking"])
