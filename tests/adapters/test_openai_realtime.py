import base64
import hmac
import json
import threading
import time
from contextlib import contextmanager
from typing import get_args

import pytest
from openai import InvalidWebhookSignatureError, OpenAI
from openai.types.beta import realtime as beta
from openai.types.realtime import RealtimeClientEvent, RealtimeServerEvent
from openai.types.webhooks import RealtimeCallIncomingWebhookEvent
from websockets.sync.server import serve

from adapters.base import Message, SignedRequest, Unauthentic
from adapters.realtime import OpenAIRealtime
from adapters.realtime.sideband import OpenAIOptions
from reducer.decisions import Decision, note
from reducer.events import Unrecognised
from reducer.state import CallState
from reducer.timeline import timeline, transcript
from tests.adapters.wires.openai_realtime import OpenAIWire
from tests.support.offline import OfflineCall

ADAPTER = OpenAIRealtime()
CLAIM = "You're booked for Thursday."
KEY = b"a signing key for tests"
SECRET = "whsec_" + base64.b64encode(KEY).decode()
NOTE = Decision(source="human", reason="human", subject="note", text=note("Offer Friday."))
INCOMING = {
    "object": "event",
    "id": "evt_1",
    "type": "realtime.call.incoming",
    "created_at": 1793610000,
    "data": {
        "call_id": "rtc_1",
        "sip_headers": [
            {"name": "from", "value": '"Reception" <sip:+12025550143@sip.example.com>;tag=1'},
            {"name": "To", "value": "tel:+12025550100"},
        ],
    },
}


@pytest.fixture
def wire():
    return OpenAIWire()


@pytest.fixture
def call(wire):
    return OfflineCall("openai_realtime").receive(*wire.start())


def signed(body, key=KEY, age=0):
    stamp = str(int(time.time()) - age)
    signature = base64.b64encode(hmac.digest(key, f"wh_1.{stamp}.".encode() + body, "sha256")).decode()
    return {"webhook-id": "wh_1", "webhook-timestamp": stamp, "webhook-signature": f"v1,AAAA v1,{signature}"}


def claims(call):
    return [(each.kind, each.reason) for each in call.report.findings if each.kind.endswith("_claim")]


def interruptions(call):
    return [turn.interrupted for turn in transcript(timeline(call.state))]


@pytest.mark.parametrize(
    ("secret", "signing", "is_genuine"),
    [
        (SECRET, {}, True),
        (KEY.decode(), {}, True),
        (SECRET, {"key": b"another"}, False),
        (SECRET, {"age": 400}, False),
        (SECRET, {"age": -400}, False),
    ],
)
def test_signatures_are_judged_as_the_sdk_judges_them(secret, signing, is_genuine):
    body = json.dumps(INCOMING).encode()
    headers = signed(body, **signing)
    request = SignedRequest(headers, body, time.time())
    checks = {
        Unauthentic: lambda: ADAPTER.verify(request, secret, OpenAIOptions()),
        InvalidWebhookSignatureError: lambda: OpenAI(api_key="x").webhooks.verify_signature(
            body, headers, secret=secret
        ),
    }
    for refusal, check in checks.items():
        if is_genuine:
            check()
        else:
            with pytest.raises(refusal):
                check()


def test_the_webhook_names_the_call_and_a_tool_frame_does_not(wire):
    RealtimeCallIncomingWebhookEvent.model_validate(INCOMING)
    state = OfflineCall("openai_realtime").receive(INCOMING).state

    assert (state.caller_number, state.agent_number) == ("+12025550143", "+12025550100")
    assert ADAPTER.call_id(Message(INCOMING)) == "rtc_1"
    assert ADAPTER.call_id(wire.tool_call("t1", "book", {})[1]) is None


@pytest.mark.parametrize("union", [RealtimeServerEvent, RealtimeClientEvent, beta.RealtimeServerEvent])
def test_every_type_in_the_sdk_is_known(union):
    for event in get_args(get_args(union)[0]):
        [kind] = get_args(event.model_fields["type"].annotation)
        assert Unrecognised(name=kind) not in ADAPTER.parse(Message({"type": kind}), CallState())


@pytest.mark.parametrize("prefix", ["response.audio_transcript", "response.text", "response.output_text"])
def test_beta_names_and_text_replies(call, prefix):
    call.receive(*({"type": f"{prefix}.delta", "item_id": "a1", "delta": each} for each in ("Good", " day")))
    assert call.turns == [("agent", "Good day")]
    call.receive(
        {"type": f"{prefix}.done", "item_id": "a1", "text" if "text" in prefix else "transcript": "Good day."}
    )
    assert call.turns == [("agent", "Good day.")]


def test_the_echo_confirms_a_whisper_and_an_error_fails_it(call, wire):
    call.issue(NOTE).issue(Decision(source="human", reason="human", subject="other", text=note("Be brief.")))
    accepted, refused = (action.message for _, action in call.sent)
    error = {"type": "invalid_request_error", "message": "No.", "event_id": refused["event_id"]}
    call.receive(wire.added(accepted["item"]), wire.server("error", error=error))

    assert [whisper.status for whisper in call.state.whispers_in_order()] == ["confirmed", "failed"]
    assert call.turns == []


def test_a_nudge_is_unsupported(call):
    call.issue(Decision(kind="nudge", source="reflex", reason="test", subject="nudge", text=note("Speak.")))
    assert [whisper.status for whisper in call.state.whispers.values()] == ["unsupported"]


def test_playback_cut_after_the_response_is_done(call, wire):
    for cut in ("conversation.item.truncated", "output_audio_buffer.cleared"):
        frames, place = wire.begin_reply("We open at nine.")
        call.receive(
            *frames, *wire.end_reply(place, "We open at nine."), wire.server(cut, **place, audio_end_ms=300)
        )
    call.receive(*wire.agent("Yes?"), *wire.caller("Nothing."))

    assert interruptions(call) == [True, True, False, False]


def test_a_response_cancelled_before_it_spoke_marks_no_turn(call, wire):
    cancelled = wire.server("response.done", response={"id": "resp_x", "status": "cancelled", "output": []})
    assert interruptions(call.receive(*wire.agent("Hello."), cancelled)) == [False]


def test_a_call_cut_off_in_its_arguments_is_no_run(call, wire):
    item = {
        "type": "function_call",
        "call_id": "t1",
        "name": "book",
        "arguments": '{"da',
        "status": "incomplete",
    }
    call.receive(
        wire.arguments_done(response_id="r", item_id="i", call_id="t1", name="book", arguments='{"da'),
        wire.server("response.done", response={"id": "r", "status": "cancelled", "output": [item]}),
    )
    assert call.tools == []


@pytest.mark.parametrize(
    ("ending", "fields", "outcome"),
    [
        ("completed", {"output": '{"ok": true}'}, "succeeded"),
        ("completed", {"output": '{"ok": false}'}, "failed"),
        ("failed", {"error": {"type": "tool_execution_error", "message": "Down."}}, "failed"),
    ],
)
def test_hosted_tools(call, wire, ending, fields, outcome):
    item = {
        "id": "m1",
        "type": "mcp_call",
        "name": "book_appointment",
        "server_label": "diary",
        "arguments": "",
    }
    call.receive(
        wire.added(item),
        wire.server(
            "response.mcp_call_arguments.done", item_id="m1", arguments="{}", output_index=0, response_id="r"
        ),
        wire.server(f"response.mcp_call.{ending}", item_id="m1", output_index=0),
        wire.server("conversation.item.done", item=item | {"arguments": "{}"} | fields),
    )
    assert call.tools == [("book_appointment", outcome)]


def test_text_that_nobody_heard_is_not_speech(call, wire):
    history = {"id": "h1", "type": "message", "role": "assistant", "status": "completed"}
    aside = {"id": "r1", "conversation_id": None, "output_modalities": ["text"]}
    place = {"response_id": "r1", "item_id": "a1", "output_index": 0, "content_index": 0}
    call.receive(
        wire.added(history | {"content": [{"type": "output_text", "text": CLAIM}]}),
        wire.server("response.created", response=aside),
        wire.server("response.output_text.done", **place, text=CLAIM),
    )
    assert call.turns == []


def test_a_typed_message_is_one_turn(call, wire):
    item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hello"}]}
    call.receive(wire.client("conversation.item.create", item=item), wire.added(item | {"id": "u1"}))
    assert call.turns == [("caller", "Hello")]


def test_the_sideband_is_not_dialled_for_a_teed_call(wire):
    call = OfflineCall("openai_realtime").receive(INCOMING)
    assert ADAPTER.api.dial("a&b", "k", call.state, OpenAIOptions()).path == "/v1/realtime?call_id=a%26b"
    assert ADAPTER.api.dial("rtc_1", "k", call.state, OpenAIOptions(sideband=False)) is None

    call.receive(*wire.start(), *OpenAIWire("dialled").agent("Hello.")).issue(NOTE)
    assert ADAPTER.api.dial("rtc_1", "k", call.state, OpenAIOptions()) is None
    assert (call.turns, call.sent[0][1].channel) == ([], "stream")


def test_a_sideband_that_shows_no_results_raises_no_alarm():
    wire = OpenAIWire("dialled")
    call = OfflineCall("openai_realtime").receive(*wire.caller("Book Thursday."))
    call.receive(*wire.tool_call("t1", "book_appointment", {}), *wire.agent(CLAIM)).wait(4)

    assert call.reasons == []
    assert "unbacked_claim" not in dict(claims(call.close()))


@pytest.mark.parametrize(("missed", "kind"), [(False, "unbacked_claim"), (True, "unverifiable_claim")])
def test_a_sideband_that_joined_late_may_have_missed_the_tool(missed, kind):
    wire = OpenAIWire("dialled")
    if missed:
        wire.tool_result("t1", "book_appointment", {"ok": True})
    call = OfflineCall("openai_realtime").receive(*wire.caller("Is Thursday booked now?"), *wire.agent(CLAIM))

    assert list(dict(claims(call.close()))) == [kind]


def test_a_late_sideband_stays_unsure_of_what_it_missed_once_it_sees_results():
    wire = OpenAIWire("dialled")
    wire.tool_result("t1", "book_appointment", {"ok": True})
    call = OfflineCall("openai_realtime").receive(*wire.caller("Book it and text me."))
    call.receive(*wire.tool_call("t2", "send_sms", {}), *wire.tool_result("t2", "send_sms", {"ok": False}))
    call.receive(*wire.agent(f"{CLAIM} I've texted you.")).wait(4).close()

    assert {each.action: each.kind for each in call.report.findings if each.kind.endswith("_claim")} == {
        "book": "unverifiable_claim",
        "send": "unbacked_claim",
    }


@contextmanager
def stand_in_sideband(handle):
    with serve(handle, "127.0.0.1", 0) as sideband:
        threading.Thread(target=sideband.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{sideband.socket.getsockname()[1]}"


def test_we_dial_what_the_sdk_dials():
    requests = []
    with stand_in_sideband(lambda socket: (requests.append(socket.request), socket.send("{}"))) as url:
        sdk = OpenAI(api_key="k", base_url=f"{url}/v1")
        with sdk.realtime.connect(
            call_id="rtc_1", websocket_connection_options={"proxy": None}
        ) as connection:
            connection.recv_bytes()
    dial = ADAPTER.api.dial("rtc_1", "k", CallState(), OpenAIOptions())

    assert (dial.path, dial.headers) == (
        requests[0].path,
        {"Authorization": requests[0].headers["Authorization"]},
    )


def test_a_phone_call_from_the_webhook_to_the_hang_up(server):
    wire = OpenAIWire("dialled")
    seen = {}

    def phone_call(socket):
        def send(*messages):
            for message in messages:
                socket.send(json.dumps(message.body))

        seen["key"] = socket.request.headers["Authorization"]
        send(*wire.caller("Book Thursday."), *wire.tool_call("t1", "book_appointment", {"day": "Thursday"}))
        send(*wire.tool_result("t1", "book_appointment", {"ok": False}))
        seen["whisper"] = json.loads(socket.recv(timeout=30))
        send(wire.added(seen["whisper"]["item"]), *wire.agent(CLAIM))

    with stand_in_sideband(phone_call) as url:
        agent = server.agent(
            "openai_realtime",
            webhook_secret=SECRET,
            provider_api_key="sk-test",
            provider_options={"api_url": url},
        )
        body = json.dumps(INCOMING).encode()
        assert agent.post(body, headers=signed(body, key=b"another")).status_code == 401
        assert agent.post(body, headers=signed(body)).status_code == 200
        call = agent.graded("rtc_1")

    assert (seen["key"], seen["whisper"]["item"]["role"]) == ("Bearer sk-test", "system")
    assert [turn["text"] for turn in call["transcript"]] == ["Book Thursday.", CLAIM]
    assert call["whispers"][0]["status"] == "confirmed"
    assert ("unbacked_claim", "tool_failed") in [(each["kind"], each["reason"]) for each in call["findings"]]
