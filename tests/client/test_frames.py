import base64
import json
import random
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pytest
from google.genai import types
from sidecar_client._frames import encode

PCM = random.Random(0).randbytes(960)
CLIP = base64.b64encode(PCM).decode()
BLOB = {"mimeType": "audio/pcm", "data": CLIP}
SAMPLES = sorted((Path(__file__).parents[1] / "samples").glob("*.jsonl"))
FORMS = pytest.mark.parametrize(
    "form", [lambda frame: frame, json.dumps, lambda frame: json.dumps(frame, indent=2).encode()]
)


def as_the_server_reads(message):
    value = json.loads(encode(message))
    return json.loads(value) if isinstance(value, str) else value


@FORMS
@pytest.mark.parametrize(
    "frame",
    [
        {"type": "input_audio_buffer.append", "audio": CLIP},
        {"event_id": "e1", "type": "response.output_audio.delta", "delta": CLIP},
        {"delta": CLIP, "item_id": "i1", "type": "response.audio.delta"},
        {"audio_event": {"audio_base_64": CLIP, "event_id": 3}, "type": "audio"},
        {"user_audio_chunk": CLIP},
        {"streamSid": "MZ1", "event": "media", "media": {"payload": CLIP}},
        {"realtimeInput": {"audio": BLOB}},
        {"realtime_input": {"media_chunks": [BLOB]}},
        {"serverContent": {"modelTurn": {"parts": [{"inlineData": BLOB}]}}},
    ],
)
def test_audio_is_dropped(frame, form):
    assert encode(form(frame)) is None


@pytest.mark.parametrize("frame", [PCM, b'{"' + PCM, bytearray(PCM), b"", "ping", None])
def test_what_is_not_json_is_dropped(frame):
    assert encode(frame) is None


@FORMS
def test_words_that_came_with_audio_are_kept(form):
    words = {"outputTranscription": {"text": "Hello"}}
    frame = {"serverContent": {"modelTurn": {"parts": [{"inlineData": BLOB}]}, **words}}

    assert as_the_server_reads(form(frame)) == {"serverContent": words}


def test_an_sdks_model_is_written_under_its_wire_names():
    content = types.LiveServerContent(
        model_turn=types.Content(parts=[types.Part.from_bytes(data=PCM, mime_type="audio/pcm")]),
        turn_complete=True,
    )

    assert as_the_server_reads(types.LiveServerMessage(server_content=content)) == {
        "serverContent": {"turnComplete": True}
    }


@FORMS
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_every_other_frame_of_the_samples_is_unchanged(sample, form):
    for line in sample.read_text().splitlines():
        if not any(mark in line for mark in ("inlineData", "realtimeInput", '"audio_event"', '"user_audio')):
            assert as_the_server_reads(form(json.loads(line))) == json.loads(line)


def test_a_tools_result_may_be_any_python_value():
    @dataclass
    class Booking:
        ok: bool
        day: date

    frame = {"result": Booking(False, date(2027, 3, 4)), "audio": "on", "slots": [], "tags": {"a"}}

    assert as_the_server_reads(frame) == {
        **frame,
        "result": {"ok": False, "day": "2027-03-04"},
        "tags": ["a"],
    }
