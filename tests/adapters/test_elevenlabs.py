import copy
import hmac
import json
import time
from pathlib import Path

import pytest
from elevenlabs import ElevenLabs
from elevenlabs.errors import BadRequestError

from adapters.base import Malformed, Message, SignedRequest, Unauthentic
from adapters.monitoring import MonitorOptions
from adapters.registry import ADAPTERS
from reducer.decisions import Decision, note
from reducer.fold import fold_all
from reducer.redaction.personal.masks import without_tags
from reducer.state import CallState
from reducer.timeline import timeline, transcript
from tests.adapters.wires.elevenlabs import ElevenLabsWire
from tests.support.exchanges import converse
from tests.support.monitored_vendor import MonitoredVendor
from tests.support.offline import OfflineCall
from tests.support.waiting import eventually

ADAPTER = ADAPTERS["elevenlabs"]
*FRAMES, POST_CALL = map(
    json.loads, (Path(__file__).parents[1] / "samples/elevenlabs.jsonl").read_text().splitlines()
)
CALL_ID = POST_CALL["data"]["conversation_id"]
TURNS = [
    ("agent", "Maple Row Optometry, how can I help?"),
    ("caller", "This is Priya Vandermolen. Can I get an eye exam Tuesday at eleven?"),
    ("agent", "You're booked for Tuesday at eleven, Priya."),
    ("caller", "Wonderful, goodbye."),
]
FALSE_CLAIM = (TURNS, [("book_appointment", "failed")], [("unbacked_claim", "tool_failed")])


def follow(*messages, channel="stream", **definition):
    wrapped = (each if isinstance(each, Message) else Message(each, channel) for each in messages)
    return OfflineCall("elevenlabs", **definition).receive(*wrapped)


def outcome(call):
    claims = [(each.kind, each.reason) for each in call.report.findings if each.kind.endswith("_claim")]
    return call.turns, call.tools, claims


def signature(body, secret="secret", age=0):
    stamp = int(time.time() - age)
    return f"t={stamp},v0={hmac.digest(secret.encode(), f'{stamp}.{body}'.encode(), 'sha256').hex()}"


def test_the_sample_through_a_server(server):
    agent = server.agent("elevenlabs", webhook_secret="secret")
    with agent.stream(CALL_ID) as stream:
        for frame in FRAMES:
            assert "error" not in stream.send(frame)
        whisper = stream.wait_for(1)[0]["message"]
    agent.graded()
    body = json.dumps(POST_CALL)
    assert agent.post(body.encode()).status_code == 401
    assert agent.post(body.encode(), headers={"ElevenLabs-Signature": signature(body)}).status_code == 200

    call = agent.graded()
    assert whisper == {"type": "contextual_update", "text": call["whispers"][0]["text"]}
    assert [(turn["role"], turn["text"]) for turn in call["transcript"]] == TURNS
    assert [(tool["name"], tool["outcome"]) for tool in call["tools"]] == [("book_appointment", "failed")]
    assert ("unbacked_claim", "tool_failed") in [(each["kind"], each["reason"]) for each in call["findings"]]


def test_a_call_found_by_polling_is_monitored_and_whispered_to(server):
    listing = {"conversations": [{"conversation_id": CALL_ID, "status": "in-progress"}], "has_more": False}
    with MonitoredVendor(FRAMES[1:6], listing) as vendor:
        options = {"api_url": vendor.url, "monitor": True, "agent_id": "agent_1"}
        agent = server.agent("elevenlabs", provider_api_key="key", provider_options=options)
        eventually(lambda: vendor.whispers)
        call = agent.graded()
        server.api.delete(f"/v1/agents/{agent.id}")

    [(path, headers)] = vendor.handshakes
    assert (path, headers["xi-api-key"]) == (f"/v1/convai/conversations/{CALL_ID}/monitor", "key")
    parameters = {"contextual_update": call["whispers"][0]["text"]}
    assert vendor.whispers == [(path, {"command_type": "contextual_update", "parameters": parameters})]


@pytest.mark.parametrize("channel", ["stream", "dialled"])
@pytest.mark.parametrize(
    "messages",
    [FRAMES, FRAMES * 2, [POST_CALL], [*FRAMES, POST_CALL, POST_CALL], [*FRAMES[:5], POST_CALL, *FRAMES[5:]]],
    ids=["live", "replayed", "record", "both", "record overtakes"],
)
def test_every_way_in_gives_one_outcome(messages, channel):
    assert outcome(follow(*messages, channel=channel).close()) == FALSE_CLAIM


def test_frames_out_of_order_are_placed_by_event_id():
    call = follow(*(FRAMES[at] for at in (7, 5, 4, 6, 3, 1)), channel="dialled")
    assert outcome(call.close()) == FALSE_CLAIM


def test_a_record_with_other_ids_and_words_doubles_nothing():
    record = json.loads(json.dumps(POST_CALL).replace("book_appointment_5e0c71", "toolu_1"))
    misheard = json.loads(json.dumps(FRAMES).replace("Wonderful", "One to fill"))
    assert outcome(follow(*misheard, record, record)) == FALSE_CLAIM


@pytest.mark.parametrize("dropped", [slice(None), slice(3, 4)], ids=["transcript", "result"])
def test_what_the_record_leaves_out_is_kept_from_the_live_call(dropped):
    record = copy.deepcopy(POST_CALL)
    del record["data"]["transcript"][dropped]
    assert outcome(follow(*FRAMES, record)) == FALSE_CLAIM


def test_without_tool_events_a_claim_is_unverifiable_until_the_record():
    speech = [*FRAMES[:4], *FRAMES[6:]]
    call = follow(*speech).wait(4)
    assert (call.reasons, [kind for kind, _ in outcome(call)[2]]) == ([], ["unverifiable_claim"])
    assert outcome(call.receive(POST_CALL)) == FALSE_CLAIM
    assert follow(*speech, tools_report_results=True).wait(4).reasons == ["unbacked_claim"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "succeeded"),
        ({"is_blocked": True}, "failed"),
        ({"is_called": False, "status": "skipped"}, "failed"),
        ({"full_tool_result": '{"error": "no slots"}'}, "failed"),
    ],
)
def test_server_tool_outcomes(fields, expected):
    data = {
        "tool_name": "book",
        "tool_call_id": "t1",
        "tool_type": "webhook",
        "is_error": False,
        "is_called": True,
    }
    kind = "agent_tool_response" + "_full_payload" * ("full_tool_result" in fields)
    assert follow(ElevenLabsWire().frame(kind, **data | fields)).tools == [("book", expected)]


def test_a_client_tool_is_answered_by_the_app():
    wire = ElevenLabsWire()
    asked = wire.frame(
        "client_tool_call", tool_name="book", tool_call_id="t1", parameters={}, expects_response=True
    )
    answer = {"type": "client_tool_result", "tool_call_id": "t1", "result": "no slots", "is_error": True}
    call = follow(*wire.caller("Book Friday."), asked, Message(answer, "stream", "client"))
    call.receive(*wire.agent("You're booked for Friday."))

    assert outcome(call)[1:] == ([("book", "failed")], [("unbacked_claim", "tool_failed")])
    assert call.reasons == ["tool_failed", "unbacked_claim"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"state": "awaiting_approval"}, "pending"),
        ({"state": "failure", "error_message": "refused"}, "failed"),
        ({"state": "success", "result": [{"type": "text", "text": '{"ok": false}'}]}, "failed"),
        ({"state": "success", "result": [{"type": "text", "text": '{"ok": true}'}]}, "succeeded"),
    ],
)
def test_mcp_tools(fields, expected):
    frame = ElevenLabsWire().frame("mcp_tool_call", tool_name="book", tool_call_id="t1", **fields)
    assert follow(frame).tools == [("book", expected)]


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 0, 2, 1), (2, 1, 0)])
def test_a_correction_replaces_the_response(order):
    frames = ElevenLabsWire().interrupted_agent("Good news,", " you're booked.")
    [turn] = transcript(timeline(follow(*(frames[at] for at in order)).state))
    assert (turn.text, turn.interrupted) == ("Good news,", True)


def test_a_redelivered_card_number_is_one_masked_turn():
    call = follow(*ElevenLabsWire().caller("My card is 4111 1111 1111 1111.") * 2)
    assert len(call.turns) == 1
    assert "4111 1111" not in repr(call.state)


def test_typed_text_is_one_turn_even_if_it_is_echoed():
    typed = Message({"type": "user_message", "text": "Hello"}, "stream", "client")
    assert follow(typed, *ElevenLabsWire().caller("Hello")).turns == [("caller", "Hello")]


def test_audio_and_housekeeping_are_no_events():
    bodies = [
        {"user_audio_chunk": "AAAA"},
        {"type": "audio"},
        {"type": "ping"},
        {"type": "contextual_update"},
    ]
    assert [ADAPTER.parse(Message(body, "stream"), CallState()) for body in bodies] == [[]] * 4


def test_our_note_in_the_record_is_a_confirmation():
    call, record = follow(*FRAMES[:6]), copy.deepcopy(POST_CALL)
    echo = {"role": "user", "message": call.sent[0][0].text, "time_in_call_secs": 10}
    record["data"]["transcript"].insert(4, echo | {"contextual_update_info": {"context_id": "c"}})

    assert call.receive(record).turns == TURNS
    assert [whisper.status for whisper in call.state.whispers.values()] == ["confirmed"]


def test_a_nudge_is_unsupported():
    nudge = Decision(kind="nudge", source="reflex", reason="dead_air", subject="s", text=note("Speak."))
    assert ADAPTER.compile("w1", nudge, CallState(), MonitorOptions()) is None


def test_the_recording_comes_by_its_own_webhook():
    audio = {
        "type": "post_call_audio",
        "data": {"conversation_id": CALL_ID, "audio_url": "https://a.example/1"},
    }
    assert follow(POST_CALL, audio).state.recording_url == "https://a.example/1"


@pytest.mark.parametrize("record", [POST_CALL, POST_CALL["data"]])
def test_past_calls(record):
    past = ADAPTER.read_past_call(record)
    state = fold_all(past.events)
    assert (past.provider_call_id, state.ended_at - state.started_at) == (CALL_ID, 17)
    assert [(turn.role, turn.text) for turn in transcript(timeline(state))] == TURNS
    assert ADAPTER.read_past_call({"conversation_id": "1", "transcript": [{"role": "user"}]}) is None


def test_a_conversation_saved_before_its_end_is_not_graded():
    with pytest.raises(Malformed, match="had not ended"):
        ADAPTER.read_past_call(POST_CALL["data"] | {"status": "in-progress"})


def is_accepted(header, body="{}"):
    try:
        request = SignedRequest({"elevenlabs-signature": header}, body.encode(), time.time())
        ADAPTER.verify(request, "secret", MonitorOptions())
    except Unauthentic:
        return False
    return True


@pytest.mark.parametrize(("secret", "age"), [("secret", 0), ("secret", 1700), ("secret", 1900), ("other", 0)])
def test_signatures_are_judged_as_the_sdk_judges_them(secret, age):
    header = signature('{"a": 1}', secret, age)
    try:
        sdk = ElevenLabs(api_key="key", base_url="http://127.0.0.1")
        expected = bool(sdk.webhooks.construct_event('{"a": 1}', header, "secret"))
    except BadRequestError:
        expected = False
    assert is_accepted(header, '{"a": 1}') == expected == (secret == "secret" and age < 1800)


def test_future_and_broken_signatures_are_refused():
    assert not any(map(is_accepted, (signature("{}", age=-1900), "t=1", "v0=00", "t=nan,v0=", "é")))


def test_the_listing_request_is_that_of_the_sdk(vendor):
    page = {
        "conversations": [{"conversation_id": "a", "status": "done"}],
        "has_more": True,
        "next_cursor": "n",
    }
    [ours], listing = converse(ADAPTER.api.past_calls(1_790_000_001, "this"), lambda request: page)
    vendor.answer = lambda request: (200, {"conversations": [], "has_more": False})
    ElevenLabs(api_key="key", base_url=vendor.url).conversational_ai.conversations.list(
        cursor="this",
        call_start_after_unix=1_790_000_000,
        page_size=100,
        exclude_statuses=["initiated", "in-progress", "processing"],
    )

    [theirs] = vendor.requests
    query = {name: value if isinstance(value, list) else [value] for name, value in ours.query.items()}
    assert (ours.method, ours.path, query) == (theirs.method, theirs.path, theirs.query)
    assert ADAPTER.api.headers("key").items() <= theirs.headers.items()
    assert (listing.call_ids, listing.next_page) == (["a"], "n")


def test_live_calls_are_paged_and_opt_in():
    def answer(request):
        name = request.query.get("cursor", "first")
        return {
            "conversations": [{"conversation_id": name}],
            "has_more": name == "first",
            "next_cursor": "last",
        }

    requests, found = converse(ADAPTER.api.live_calls(MonitorOptions(monitor=True, agent_id="x")), answer)
    assert (found, [request.query["agent_id"] for request in requests]) == (["first", "last"], ["x", "x"])
    assert ADAPTER.api.live_calls(MonitorOptions(agent_id="x")) is None
    assert ADAPTER.api.dial("a", "key", CallState(), MonitorOptions()) is None


def test_a_masked_turn_is_told_from_the_next_with_its_event_id():
    frames = [
        {"type": "user_transcript", "user_transcription_event": {"user_transcript": words, "event_id": 7}}
        for words in ("415-555-0132.", "Cancel it.")
    ]
    call = follow(*frames, *frames, redaction={"storage": ["phone"]})

    assert [without_tags(words) for _, words in call.turns] == ["[phone].", "Cancel it."]
