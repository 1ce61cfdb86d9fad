"""One conversation's transcriber and speaker: the account's, the deployment's endpoint, or local models."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol

from control_plane.agents.agent import Agent
from control_plane.node import Node
from control_plane.settings import Settings
from control_plane.widget.own_speech import OwnSpeech
from inference.endpoint import Endpoint
from inference.local_speech import LocalSpeaker, LocalTranscriber


class Transcribes(Protocol):
    async def transcribe(self, wav: bytes, language: str | None) -> str: ...


class Speaks(Protocol):
    async def speak(self, text: str) -> bytes: ...


@dataclass(frozen=True)
class Voice:
    transcriber: Transcribes
    speaker: Speaks


def why_no_voice(settings: Settings, agent: Agent, own: OwnSpeech | None) -> str | None:
    if not agent.definition.widget.voice:
        return "the agent's widget.voice is false"
    if own is None and not settings.has_voice:
        return (
            "set SIDECAR_SPEECH_BASE_URL, or SIDECAR_SPEECH_API_KEY for OpenAI, "
            "or give this account its own endpoint with PUT /v1/speech"
        )
    return None


async def open_voice(node: Node, own: OwnSpeech | None, closing: AsyncExitStack) -> Voice:
    """Loading the SDK and its certificates is slow, so it is done in threads."""
    await asyncio.to_thread(import_module, "inference.speech")
    from inference.speech import Speaker, Transcriber

    settings, seconds = node.settings, node.settings.speech_timeout_seconds

    async def guarded(url: str, headers: Mapping[str, str], body: bytes) -> tuple[int, bytes]:
        reply = await node.outbound.request("POST", url, headers=headers, body=body, timeout=seconds)
        return reply.status, reply.body

    if own is None:
        hearing, speaking, post = settings.transcription_endpoint(), settings.speech_endpoint(), None
    else:
        hearing = Endpoint(own.transcription_model, own.base_url, own.key)
        options = {"voice": own.voice, "response_format": own.format}
        speaking, post = Endpoint(own.speech_model, own.base_url, own.key, options), guarded

    transcriber: Transcribes
    if own is None and settings.local_transcription_model:
        transcriber = LocalTranscriber(settings.local_transcription_model, seconds)
    else:
        transcriber = await asyncio.to_thread(Transcriber, hearing, seconds, post)
        closing.push_async_callback(transcriber.close)
    speaker: Speaks
    if own is None and settings.local_speech_voice:
        speaker = LocalSpeaker(settings.local_speech_voice, seconds)
    else:
        speaker = await asyncio.to_thread(Speaker, speaking, seconds, post)
        closing.push_async_callback(speaker.close)
    return Voice(transcriber, speaker)
