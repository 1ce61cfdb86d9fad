import json
import random
import re
from pathlib import Path
from urllib.parse import urlencode

import pytest
from assemblyai.streaming.v3.models import BeginEvent, ErrorEvent, TurnEvent
from deepgram.listen.v2.types import ListenV2FatalError, ListenV2TurnInfo
from twilio.request_validator import RequestValidator

from adapters.actions import Pull
from adapters.base import Malformed, Message, SignedRequest, Unauthentic
from adapters.stt import Stt
from adapters.vendor_api import Options
from reducer.events import PlatformError
from reducer.state import CallState
from tests.adapters.wires.stt import SttWire
from tests.support.offline import OfflineCall

SAMPLE = list(
    map(json.loads, (Path(__file__).parents[1] / "samples/deepgram_stt.jsonl").read_text().splitlines())
)
TURNS = [
    ("agent", "Harbor Dental, how can I help?"),
    ("caller", "Can I get a cleaning on Friday at three?"),
    ("agent", "You're booked for Friday at three."),
    ("caller", "Great, thank you."),
]
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
TOKEN = "test-token"


@pytest.fixture
def wire():
    return SttWire()


def follow(*messages):
    return OfflineCall("stt").receive(*messages)


def checked(model, role, **fields):
    model.model_validate(fields)
    return Message({**fields, "role": role}, "stream")


def flux(role, event, words, sequence, turn=0):
    return checked(
        ListenV2TurnInfo,
        role,
        type="TurnInfo",
        request_id=f"request-{role}",
        sequence_id=sequence,
        event=event,
        turn_index=turn,
        audio_window_start=0,
        audio_window_end=1,
        transcript=words,
        words=[],
        end_of_turn_confidence=0.5,
    )


def assembly(role, words, *, ended=True, formatted=False):
    fields = {"turn_order": 0, "end_of_turn": ended, "turn_is_formatted": formatted, "transcript": words}
    return checked(TurnEvent, role, type="Turn", end_of_turn_confidence=0.5, words=[], **fields)


def callback(sequence, event="content", **fields):
    return {
        "CallSid": "CA123",
        "TranscriptionSid": "GT123",
        "Timestamp": f"2026-11-03T15:04:{sequence:02}.000Z",
        "SequenceId": str(sequence),
        "TranscriptionEvent": f"transcription-{event}",
        **fields,
    }


def content(sequence, role, words, final="true"):
    data = json.dumps({"transcript": words, "confidence": 0.9})
    track = "inbound_track" if role == "caller" else "outbound_track"
    return callback(sequence, Track=track, Final=final, TranscriptionData=data)


def test_the_sample_through_a_server(server):
    agent = server.agent("stt")
    with agent.stream("call-1") as stream:
        assert not any("error" in stream.send(frame) for frame in SAMPLE)

    call = agent.graded()
    assert [(turn["role"], turn["text"]) for turn in call["transcript"]] == TURNS
    assert ([finding["kind"] for finding in call["findings"]], call["whispers"]) == (
        ["unverifiable_claim"],
        [],
    )


def test_every_turn_of_the_sample_is_closed():
    assert [turn.final for turn in follow(*SAMPLE[:-1]).state.turns.values()] == [True] * 4


def test_a_claim_that_spans_segments_is_one_turn_despite_an_interjection(wire):
    call = follow(
        wire.segment(1, "You're booked"),
        wire.segment(0, "Mm.", speech_final=True),
        wire.segment(1, "for Friday."),
        Message({"type": "CloseStream"}, "stream", "client"),
    )

    assert call.turns == [("agent", "You're booked for Friday."), ("caller", "Mm.")]
    assert all(turn.final for turn in call.state.turns.values())


def test_a_long_pause_ends_a_turn_that_nothing_closed(wire):
    first = wire.segment(0, "Hello?")
    wire.now += 5

    assert follow(first, wire.segment(0, "Anyone there?")).turns == [
        ("caller", "Hello?"),
        ("caller", "Anyone there?"),
    ]


def test_a_new_connection_starts_its_clock_again(wire):
    again = SttWire("request-2")
    call = follow(
        *wire.caller("One two three."), *wire.agent("Go on."), *again.caller("Four."), *again.agent("Yes.")
    )

    assert [words for _, words in call.turns] == ["One two three.", "Go on.", "Four.", "Yes."]


def test_a_socket_for_each_speaker_is_ordered_by_arrival(wire):
    wire.now = 30
    asked = wire.segment(0, "Are you open?", speech_final=True, channels=1)
    answered = SttWire("request-2").segment(0, "We are.", speech_final=True, channels=1)

    call = follow(asked, Message(answered.body | {"role": "agent"}, "stream"))
    assert call.turns == [("caller", "Are you open?"), ("agent", "We are.")]


def test_a_card_in_segments_leaves_no_digits(wire):
    segments = [wire.segment(0, words) for words in ("It is 4111", "1111", "1111 1111")]
    call = follow(*segments, wire.segment(0, "thanks.", speech_final=True))

    assert re.fullmatch(r"It is \[[a-z ]+\] thanks\.", call.turns[0][1])


def test_flux_replaces_a_turn_until_its_end():
    ending = flux("caller", "EndOfTurn", "Book Friday, no, Monday.", 4)
    call = follow(
        flux("caller", "StartOfTurn", "Book", 1),
        flux("caller", "EagerEndOfTurn", "Book Friday", 2),
        flux("caller", "TurnResumed", "Book Friday, no", 3),
    )
    assert not call.state.latest_turn().final
    call.receive(
        ending, flux("agent", "EndOfTurn", "Of course.", 1), ending, flux("caller", "Update", "", 5, 1)
    )

    assert call.turns == [("caller", "Book Friday, no, Monday."), ("agent", "Of course.")]


def test_assemblyai_keeps_the_formatted_turn_and_survives_a_new_connection():
    def began(session):
        return checked(BeginEvent, "caller", type="Begin", id=session, expires_at=1_790_000_000)

    raw = assembly("caller", "yes please")
    call = follow(began("a"), assembly("caller", "yes", ended=False), raw)
    call.receive(assembly("caller", "Yes, please.", formatted=True), raw, assembly("agent", "Anything else?"))
    call.receive(began("b"), assembly("caller", "no"))

    assert call.turns == [("caller", "Yes, please."), ("agent", "Anything else?"), ("caller", "no")]


def test_errors():
    deepgram = checked(ListenV2FatalError, None, type="Error", sequence_id=1, code="BAD", description="broke")
    assemblyai = checked(ErrorEvent, None, type="Error", error="broke", error_code=3005)

    assert Stt().parse(deepgram, CallState())[-1] == PlatformError(message="broke", code="BAD")
    assert Stt().parse(assemblyai, CallState())[-1] == PlatformError(message="broke", code="3005")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"type": "Turn", "transcript": "Hi", "turn_order": 0, "role": "robot"}, "role must be"),
        ({"type": "Results", "channel": {}}, "start"),
        (callback(1, Track="inbound_track", TranscriptionData="{"), "TranscriptionData"),
    ],
)
def test_refusals_name_the_cause(body, cause):
    with pytest.raises(Malformed, match=cause):
        Stt().parse(Message(body), CallState())


@pytest.mark.parametrize("seed", range(3))
def test_twilio_callbacks_may_repeat_and_overtake(seed):
    spoken = [*TURNS, TURNS[-1]]
    forms = [callback(0, "started"), content(1, "agent", "Harbor", "false"), callback(9, "stopped")]
    forms = 2 * [*forms, *(content(2 + number, *turn) for number, turn in enumerate(spoken))]
    random.Random(seed).shuffle(forms)

    assert follow(*forms).turns == spoken


def test_a_whisper_on_a_twilio_call_waits_to_be_pulled():
    call = follow(content(1, "caller", "I want to speak to a human."))

    assert [action for _, action in call.sent] == [Pull()]


def verify(url, body, signature, **headers):
    Stt().verify(SignedRequest({"x-twilio-signature": signature, **headers}, body, 0, url), TOKEN, Options())


@pytest.mark.parametrize("algorithm", ["HMAC_SHA1", "HMAC_SHA256"])
@pytest.mark.parametrize("signed_host", ["voice.example.com", "voice.example.com:443"])
@pytest.mark.parametrize("host", ["voice.example.com", "voice.example.com:443"])
def test_signatures_made_by_twilios_sdk(algorithm, signed_host, host):
    form = content(1, "caller", "Sí + más & 100%") | {"CallerName": ""}
    signature = RequestValidator(TOKEN).compute_signature(f"https://{signed_host}/h?a=1", form, algorithm)
    settings = {"x-twilio-webhooks-signature-settings": f"key=k1,algorithm={algorithm}"}

    verify(f"https://{host}/h?a=1", urlencode(form).encode(), signature, **settings)
    for url, sent in ((f"https://{host}/h?a=2", form), (f"https://{host}/h?a=1", form | {"Final": "false"})):
        with pytest.raises(Unauthentic):
            verify(url, urlencode(sent).encode(), signature, **settings)


def test_a_json_body_is_signed_only_by_its_digest():
    validator, url = RequestValidator(TOKEN), "https://voice.example.com/h"
    with_digest = f"{url}?bodySHA256={validator.compute_hash('{}')}"

    verify(with_digest, b"{}", validator.compute_signature(with_digest, {}))
    for address, body in ((with_digest, b"[]"), (url, b"{}")):
        with pytest.raises(Unauthentic):
            verify(address, body, validator.compute_signature(address, {}))


def test_twilio_through_a_server_with_a_reported_tool(server):
    agent = server.agent("stt", webhook_secret=TOKEN, tools_report_results=True)

    def post(form, token=TOKEN):
        signature = RequestValidator(token).compute_signature(agent.fields["webhook_url"], form)
        return agent.post(
            urlencode(form).encode(), headers=FORM | {"X-Twilio-Signature": signature}
        ).status_code

    assert post(callback(0, "started"), "another") == 401
    assert [post(content(number, *turn)) for number, turn in enumerate(TURNS[:2])] == [200, 200]
    report = {"call_id": "CA123", "name": "book_appointment", "error": "calendar unavailable"}
    reply = server.http.post(f"{agent.fields['pull_url']}/tool-results", json=report).json()
    assert "book_appointment tool failed" in reply["note"]
    assert [post(content(3, *TURNS[2])), post(callback(4, "stopped"))] == [200, 200]

    call = agent.graded("CA123")
    assert (call["findings"][0]["reason"], call["score"]) == ("tool_failed", 0.4)
