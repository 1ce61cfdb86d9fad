import json

import pytest
from google.genai import types

from adapters.base import Message
from reducer.decisions import Decision, note
from reducer.timeline import timeline, transcript
from tests.adapters.wires.gemini_live import GeminiWire, client, content, heard, reply_ends, said, server
from tests.support.offline import OfflineCall

WIRE = GeminiWire()
NOTE = Decision(source="human", reason="human", subject="note", text=note("Offer Friday."))
CALLED = WIRE.tool_call("t1", "book_appointment", {})
BOOKED = WIRE.tool_result("t1", "book_appointment", {"ok": True})


@pytest.fixture
def call():
    return OfflineCall("gemini_live").receive(*WIRE.start())


def answer(**fields):
    return client(toolResponse={"functionResponses": [{"name": "book_appointment", **fields}]})


@pytest.mark.parametrize(
    ("model", "setting", "status"),
    [
        ("models/gemini-2.0-flash-live-001", "auto", "sent"),
        ("projects/p/locations/l/publishers/google/models/gemini-live-2.5-flash", "auto", "sent"),
        ("models/gemini-3.1-flash-live-preview", "auto", "unsupported"),
        ("models/a-later-model", "auto", "unsupported"),
        ("models/gemini-3.1-flash-live-preview", "on", "sent"),
        ("models/gemini-2.0-flash-live-001", "off", "unsupported"),
    ],
)
def test_whispers_are_off_where_they_may_end_the_call(model, setting, status):
    call = OfflineCall("gemini_live", provider_options={"whispers": setting}).receive(*WIRE.start(model))
    assert [whisper.status for whisper in call.issue(NOTE).state.whispers.values()] == [status]


def test_without_transcripts_we_cannot_tell_when_it_is_idle():
    setup = client(setup={"model": "models/gemini-2.0-flash-live-001"})
    call = OfflineCall("gemini_live").receive(setup, server(setupComplete={})).issue(NOTE)
    assert [whisper.status for whisper in call.state.whispers.values()] == ["unsupported"]


@pytest.mark.parametrize(
    "busy",
    [
        WIRE.agent("Yes."),
        [*CALLED, *reply_ends(), *BOOKED, *WIRE.agent("Done.")],
        [*CALLED, *BOOKED, *reply_ends(), *WIRE.agent("Done.")],
        [*said("Well."), content(turnComplete=True, interactionStatus="IN_PROGRESS"), *WIRE.agent("Yes.")],
        [
            *said("We"),
            content(interrupted=True),
            *heard("Wait"),
            content(turnComplete=True),
            *WIRE.agent("Yes?"),
        ],
        [*WIRE.start()],
    ],
)
def test_a_whisper_waits_until_the_model_is_idle(call, busy):
    call.receive(*heard("Can I book?")).issue(NOTE)
    for message in busy[:-1]:
        assert call.receive(message).sent == []
    assert [decision for decision, _ in call.receive(busy[-1]).sent] == [NOTE]


@pytest.mark.parametrize(
    ("then", "silent"),
    [
        (WIRE.agent("Friday is free."), False),
        ([*CALLED, *BOOKED], False),
        ([*heard("And?"), *WIRE.agent("Friday is free.")], True),
        ([*said("Friday"), *heard("And?"), *WIRE.agent(" is free.")], True),
        ([client(realtimeInput={"text": "And?"}), *WIRE.agent("Friday is free.")], True),
    ],
)
def test_a_note_that_drew_a_reply_is_not_logged_as_silent(call, then, silent):
    call.receive(*heard("Hi.")).issue(NOTE).receive(*WIRE.agent("Hello."), *then)
    assert [(whisper.status, whisper.silent) for whisper in call.state.whispers.values()] == [
        ("sent", silent)
    ]


def test_only_a_nudge_completes_the_turn():
    call = OfflineCall("gemini_live", reflexes={"nudge_on_dead_air": True})
    [(_, action)] = call.receive(*WIRE.start(), *heard("Hello?")).wait(7).sent
    assert client(**action.message).body["clientContent"]["turnComplete"] is True


@pytest.mark.parametrize(
    "frames",
    [
        [*said("From"), *heard("When are you open?"), *said(" nine."), *reply_ends()],
        [*heard("When are you op"), *said("From"), *heard("en?"), *said(" nine."), *reply_ends()],
        [
            *said("From nine."),
            content(generationComplete=True),
            *heard("When are you open?"),
            reply_ends()[1],
        ],
        [*heard("When are you open?"), *said("From"), reply_ends()[0], *said(" nine."), reply_ends()[1]],
        [
            content(interimInputTranscription={"text": "When are"}),
            content(inputTranscription={"text": "When are you open?", "finished": True}),
            content(modelTurn={"parts": [{"text": "Thinking it over."}]}),
            content(outputTranscription={"text": "From nine."}, generationComplete=True, turnComplete=True),
        ],
    ],
)
def test_fragments_in_any_order_make_the_same_turns(call, frames):
    call.receive(*heard("Hi."), *WIRE.agent("Hello."), *frames, *heard("Thanks."))
    assert call.turns[2:] == [
        ("caller", "When are you open?"),
        ("agent", "From nine."),
        ("caller", "Thanks."),
    ]


@pytest.mark.parametrize(
    "cut",
    [
        [*heard("Sorry,"), content(interrupted=True), content(turnComplete=True)],
        [
            content(generationComplete=True),
            content(interrupted=True),
            *heard("Sorry,"),
            content(turnComplete=True),
        ],
        [*reply_ends(), content(interrupted=True), *heard("Sorry,")],
        [content(interrupted=True, inputTranscription={"text": "Sorry,"}), content(turnComplete=True)],
    ],
)
def test_a_barge_in_is_a_turn_of_its_own(call, cut):
    call.receive(*heard("When are you open?"), *said("From nine"), *cut, *heard(" on Saturday."))
    assert [(turn.text, turn.interrupted) for turn in transcript(timeline(call.state))] == [
        ("When are you open?", False),
        ("From nine", True),
        ("Sorry, on Saturday.", False),
    ]


def test_speech_after_a_result_stands_after_it(call):
    call.receive(*heard("Book Thursday."), *said("One mo"), *CALLED, *said("ment."), *BOOKED)
    call.receive(*WIRE.agent("You're booked for Thursday.")).wait(4)
    assert [text for _, text in call.turns[1:]] == ["One moment.", "You're booked for Thursday."]
    assert (call.reasons, call.close().report.score) == ([], 1)


@pytest.mark.parametrize(
    ("frames", "outcome"),
    [
        ([answer(response={"error": "Taken."})], "failed"),
        ([answer(id="made-up", response={"ok": True, "error": None})], "succeeded"),
        ([answer(response={"output": {"ok": True}}, willContinue=True)], "pending"),
        ([answer(response={"ok": True}, willContinue=True), answer(response={"ok": False})], "failed"),
    ],
)
def test_results_of_a_call_that_had_no_id(call, frames, outcome):
    call.receive(server(toolCall={"functionCalls": [{"name": "book_appointment"}]}), *frames)
    assert call.tools == [("book_appointment", outcome)]


def test_a_cancelled_call_may_have_had_its_effect(call):
    call.receive(*CALLED, server(toolCallCancellation={"ids": ["t1"]}))
    assert call.tools == [("book_appointment", "unknown")]
    assert call.receive(*BOOKED).tools == [("book_appointment", "succeeded")]


def test_the_sdks_own_dumps_read_the_same():
    def dumped(message):
        model = types.LiveServerMessage if message.direction == "server" else types.LiveClientMessage
        body = model.model_validate_json(json.dumps(message.body)).model_dump(mode="json")
        return Message(body, "stream", message.direction)

    messages = [*WIRE.start(), *heard("Book it."), *WIRE.tool_call("t1", "book", {"startTime": "10:00"})]
    messages += [*WIRE.tool_result("t1", "book", {"ok": False}), *WIRE.agent("You're booked.")]
    raw, sdk = (OfflineCall("gemini_live").receive(*each) for each in (messages, map(dumped, messages)))

    assert (sdk.turns, sdk.tools, len(sdk.sent)) == (raw.turns, [("book", "failed")], 2)
    assert sdk.state.runs["t1"].arguments == {"startTime": "10:00"}


def test_text_is_speech_only_in_text_mode():
    setup = client(setup={"model": "m", "generationConfig": {"responseModalities": ["TEXT"]}})
    parts = [{"text": "Hmm.", "thought": True}, {"text": "Hello."}]
    call = OfflineCall("gemini_live").receive(
        setup, server(setupComplete={}), content(modelTurn={"parts": parts})
    )
    assert call.turns == [("agent", "Hello.")]


def test_a_resumed_connection_is_the_same_call(call):
    call.receive(*WIRE.agent("Hello."), server(goAway={"timeLeft": "5s"}), *WIRE.start(), *heard("Hi."))
    assert (call.state.ended, call.turns) == (False, [("agent", "Hello."), ("caller", "Hi.")])
