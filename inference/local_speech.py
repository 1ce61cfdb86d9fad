"""Transcription by Whisper and speech by Piper, on the CPU. Both come with the `speech` extra."""

import asyncio
import io
import logging
import os
import wave
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from inference.endpoint import Rejected

T = TypeVar("T")

_VOICES = "rhasspy/piper-voices"


class _Model:
    """One thread for each model, so that a crowd of visitors queues there and leaves the node its cores."""

    def __init__(self, name: str, load: Callable[[str], Any]) -> None:
        self._name = name
        self._load = cache(partial(load, name))
        self._thread = ThreadPoolExecutor(1)
        # Read on import. Without them, these libraries report usage to their makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        # This may download, and goes on while the first visitor speaks. If it fails, `run` tries again.
        self._thread.submit(self._load)

    async def run(self, use: Callable[[Any], T], seconds: float) -> T:
        """Raises `Rejected`."""
        try:
            async with asyncio.timeout(seconds):
                return await asyncio.wrap_future(self._thread.submit(lambda: use(self._load())))
        except TimeoutError:
            raise Rejected(None, f"the local model {self._name} did not answer in time") from None
        except ImportError as error:
            raise Rejected(None, f"{error}: install Sidecar Oracle with its speech extra") from None
        # CTranslate2, onnxruntime and the hub share no narrower base.
        except Exception as error:
            raise Rejected(None, f"the local model {self._name} failed: {error}") from None


_shared_model = cache(_Model)


class LocalTranscriber:
    def __init__(self, name: str, seconds: float) -> None:
        self._model = _shared_model(name, _load_whisper)
        self._seconds = seconds

    async def transcribe(self, wav: bytes, language: str | None = None) -> str:
        def use(whisper: Any) -> str:
            # Without the filter, Whisper finds words in any noise.
            segments, _ = whisper.transcribe(io.BytesIO(wav), language=language, beam_size=1, vad_filter=True)
            return "".join(segment.text for segment in segments).strip()

        return await self._model.run(use, self._seconds)


class LocalSpeaker:
    def __init__(self, name: str, seconds: float) -> None:
        self._model = _shared_model(name, _load_piper)
        self._seconds = seconds

    async def speak(self, text: str) -> bytes:
        def use(voice: Any) -> bytes:
            file = io.BytesIO()
            with wave.open(file, "wb") as writer:
                voice.synthesize_wav(text, writer)
            return file.getvalue()

        return await self._model.run(use, self._seconds)


def _load_whisper(name: str) -> Any:
    from faster_whisper import WhisperModel

    logging.getLogger("faster_whisper").setLevel(logging.WARNING)
    return WhisperModel(os.fspath(Path(name).expanduser()), device="cpu", compute_type="int8")


def _load_piper(name: str) -> Any:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from piper import PiperVoice

    if name.endswith(".onnx"):
        return PiperVoice.load(Path(name).expanduser())
    if name.count("-") != 2:
        raise ValueError("it is neither an .onnx file nor a name such as en_US-ljspeech-medium")
    stem = "/".join([name.partition("_")[0], *name.split("-"), name])
    model, config = (
        kept
        if isinstance(kept := try_to_load_from_cache(_VOICES, file), str)
        else hf_hub_download(_VOICES, file)
        for file in (f"{stem}.onnx", f"{stem}.onnx.json")
    )
    return PiperVoice.load(model, config)
