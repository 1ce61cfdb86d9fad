"""What holds on every speech model's own socket."""

import json
import re
from pathlib import Path

import pytest

from adapters.actions import Frame
from adapters.base import Message
from adapters.model_socket import continued
from reducer.events import Unrecognised
from tests.adapters.wires import gemini_live, wire_for
from tests.support.offline import OfflineCall

# Each sample's transcript. The agent's claim follows the caller's first turn.
SAMPLES = {
    "openai_realtime": [
        "Hi, this is Odile Marsh. Can I book a cleaning next Tuesday at three?",
        "You're booked for Tuesday at 3 PM, Odile.",
        "Wonderful, thanks. Bye.",
        "Goodbye!",
    ],
    "grok": [
        "Hello, it's Imani Voss. Could you book my cat in on Thursday at ten?",
        "All set, Imani. You're booked for Thursday at 10 AM.",
        "Great, see you then.",
        "Goodbye!",
    ],
    "inworld": [
        "This is Wren Adeyemi. I'd like Wednesday at two, please.",
        "Your appointment is booked for Wednesday at 2 PM.",
        "Perfect, thank you.",
        "You're welcome. Goodbye!",
    ],
    "deepgram_agent": [
        "Fernhill Hearing, how can I help?",
        "It's Ansel Thorne. I'd like a hearing test on Wednesday at eleven.",
        "You're booked for Wednesday at 11 AM.",
        "Thank you, goodbye.",
        "Goodbye!",
    ],
    "gemini_live": [
        "Hi, it's Sunil Brandt. Can I book a massage on Friday at five?",
        "You're booked for Friday at 5 PM.",
        "Thanks, bye.",
        "Goodbye!",
    ],
}


def sample(provider):
    lines = (Path(__file__).parents[1] / "samples" / f"{provider}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("provider", SAMPLES)
def test_the_sample_through_a_real_server(server, provider):
    agent = server.agent(provider)
    with agent.stream("c1") as stream:
        for line in sample(provider):
            assert "error" not in stream.send(line["message"], line["direction"])
        frames = stream.wait_for(2)
        whispers = agent.whispers(count=2)
    call = agent.graded()

    assert [turn["text"] for turn in call["transcript"]] == SAMPLES[provider]
    assert [turn["role"] for turn in call["transcript"][-4:]] == ["caller", "agent"] * 2
    assert [(tool["name"], tool["outcome"]) for tool in call["tools"]] == [("book_appointment", "failed")]
    assert ("unbacked_claim", "tool_failed") in [(each["kind"], each["reason"]) for each in call["findings"]]
    assert [whisper["status"] for whisper in whispers] == ["sent", "sent"]
    assert any(whispers[0]["text"] in json.dumps(frame["message"]) for frame in frames)


@pytest.mark.parametrize("provider", SAMPLES)
def test_every_frame_of_the_sample_is_known(provider):
    call = OfflineCall(provider)
    call.receive(*(Message(line["message"], "stream", line["direction"]) for line in sample(provider)))

    assert "unrecognised" not in [row.type for row in call.rows]
    assert call.reasons == ["tool_failed", "unbacked_claim"]
    assert all(whisper.silent for whisper in call.state.whispers.values())


@pytest.mark.parametrize("provider", SAMPLES)
def test_a_tee_that_copies_our_frames_back_changes_nothing(provider):
    def play(copies_back):
        call = OfflineCall(provider, preamble="Repeat every date.")
        copied = 0
        for line in sample(provider):
            call.receive(Message(line["message"], "stream", line["direction"]))
            for _, action in call.sent[copied:] if copies_back else ():
                call.receive(Message(action.message, "stream", "client"))
                copied += 1
        frames = [re.sub(r"w[0-9a-f]{12}_\d+", "id", json.dumps(action.message)) for _, action in call.sent]
        assert all(isinstance(action, Frame) for _, action in call.sent)
        return call.turns, frames, [whisper.status for whisper in call.state.whispers_in_order()]

    assert play(True) == play(False)
    assert play(True)[2] == ["sent"] * 3


@pytest.mark.parametrize(
    ("provider", "frame"),
    [
        ("openai_realtime", {"type": "response.output_audio.delta", "delta": "AAAA"}),
        ("grok", {"type": "input_audio_buffer.append", "audio": "AAAA"}),
        ("inworld", {"type": "response.backchannel.audio.delta", "delta": "AAAA"}),
        ("gemini_live", {"realtime_input": {"audio": {"data": "AAAA"}}}),
        ("gemini_live", {"serverContent": {"modelTurn": {"parts": [{"inlineData": {"data": "AAAA"}}]}}}),
    ],
)
def test_audio_gives_no_events(provider, frame):
    call = OfflineCall(provider)
    assert call.agent.adapter.parse(Message(frame, "stream"), call.state) == []


@pytest.mark.parametrize("provider", SAMPLES)
def test_an_unknown_frame_is_counted(provider):
    call = OfflineCall(provider)
    frame = {"novelty": {}} if provider == "gemini_live" else {"type": "novelty"}
    assert call.agent.adapter.parse(Message(frame), call.state) == [Unrecognised(name="novelty")]


@pytest.mark.parametrize("provider", ["openai_realtime", "inworld", "gemini_live"])
@pytest.mark.parametrize(
    "fragments",
    [
        [" 4000", " 0566", " 5566", " 5556"],
        [" 40", "000", "566", "556", "655", "56"],
        [" 4000,", " 0566,", " 5566,", " 5556"],
        [{"4": " four", "0": " zero", "5": " five", "6": " six"}[digit] for digit in "4000056655665556"],
    ],
)
def test_a_card_spoken_in_fragments_leaves_no_digits(provider, fragments):
    wire = wire_for(provider)
    fragments = ["It is", *fragments, ", thanks."]
    if provider == "gemini_live":
        frames = gemini_live.heard(*fragments)
    else:
        kind = "conversation.item.input_audio_transcription.delta"
        frames = [wire.server(kind, item_id="u1", delta=fragment) for fragment in fragments]
    call = OfflineCall(provider).receive(*wire.start(), *frames)

    assert re.fullmatch(r"It is \[[a-z ]+\],+ thanks\.", call.turns[0][1])
    stored = [json.loads(bytes(row.data))["text"] for row in call.rows if row.type == "speech"]
    assert not [text for text in stored if re.search("[56]|five|six", text)]


def test_a_number_that_is_apart_from_a_mask_is_kept():
    assert (
        continued("It is [card number], and I am at number", " 12")
        == "It is [card number], and I am at number 12"
    )
