import os
import sys

import pytest

from inference.endpoint import Rejected
from inference.local_speech import LocalSpeaker, LocalTranscriber
from tests.support.speech_server import hum, wav


async def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    with pytest.raises(Rejected, match="speech extra"):
        await LocalTranscriber("not-installed", 30).transcribe(wav(hum(1)))


@pytest.mark.slow
async def test_whisper_hears_what_piper_says_and_no_words_in_a_hum():
    pytest.importorskip("faster_whisper", reason="the speech extra is not installed")
    transcriber = LocalTranscriber(os.environ.get("TEST_WHISPER_MODEL", "tiny"), 120)
    audio = await LocalSpeaker("en_US-ljspeech-medium", 120).speak("I would like to book an appointment.")
    assert "book an appointment" in await transcriber.transcribe(audio, "en")
    assert await transcriber.transcribe(wav(hum(1)), "en") == ""
