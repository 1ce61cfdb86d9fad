from contextlib import asynccontextmanager

import pytest

from inference.endpoint import Endpoint, Rejected
from inference.speech import Speaker, Transcriber
from tests.support.speech_server import KEY, SpeechServer, hum, wav


@asynccontextmanager
async def opened(client):
    try:
        yield client
    finally:
        await client.close()


@pytest.fixture
def speech():
    with SpeechServer() as running:
        yield running


async def test_the_endpoint_gets_the_audio_and_only_its_own_key(speech, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "another-program")
    speech.transcripts.append(" Hola. ")
    async with opened(Transcriber(Endpoint("ears", speech.url, KEY), 30)) as transcriber:
        assert await transcriber.transcribe(wav(hum(1)), "es") == "Hola."

    assert speech.heard == [
        {"model": b"ears", "language": b"es", "response_format": b"json", "file": wav(hum(1))}
    ]
    assert speech.headers[0]["authorization"] == f"Bearer {KEY}"
    assert "another-program" not in str(speech.headers[0])


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(401, r"HTTP 401.*Bearer \[key\]"), (b"<html>", "not a transcription"), (b"[]", "not a transcription")],
)
async def test_a_failed_transcription_names_its_cause(speech, answer, cause):
    speech.transcripts.append(answer)
    async with opened(Transcriber(Endpoint("ears", speech.url, KEY), 30)) as transcriber:
        with pytest.raises(Rejected, match=cause):
            await transcriber.transcribe(wav(hum(0.1)))


@pytest.mark.parametrize(
    ("answer", "seconds", "cause"),
    [(None, 0.2, "within 0.2 seconds"), (b"", 30, "no audio"), (bytes(9 * 2**20), 30, "larger than 8 MiB")],
    ids=["hangs", "empty", "huge"],
)
async def test_failed_speech_names_its_cause(speech, answer, seconds, cause):
    speech.sounds.append(answer)
    async with opened(Speaker(Endpoint("mouth", speech.url, KEY, {"voice": "alloy"}), seconds)) as speaker:
        with pytest.raises(Rejected, match=cause):
            await speaker.speak("Hello.")
