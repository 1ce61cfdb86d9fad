"""One conversation's transcriber and speaker."""

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING

from control_plane.agents.agent import Agent
from control_plane.settings import Settings

if TYPE_CHECKING:
    from inference.speech import Speaker, Transcriber


@dataclass(frozen=True)
class Voice:
    transcriber: "Transcriber"
    speaker: "Speaker"

    async def close(self) -> None:
        await asyncio.gather(self.transcriber.close(), self.speaker.close())


def why_no_voice(settings: Settings, agent: Agent) -> str | None:
    if not agent.definition.widget.voice:
        return "the agent's widget.voice is false"
    if not settings.has_speech:
        return "set SIDECAR_SPEECH_BASE_URL, or SIDECAR_SPEECH_API_KEY for OpenAI"
    return None


def open_voice(settings: Settings) -> Voice:
    """This loads the SDK and certificates, so run it in a thread."""
    from inference.speech import Speaker, Transcriber

    seconds = settings.speech_timeout_seconds
    return Voice(
        Transcriber(settings.transcription_endpoint(), seconds), Speaker(settings.speech_endpoint(), seconds)
    )
