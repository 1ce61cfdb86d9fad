"""Every platform, by the name that an agent's `provider` uses."""

from typing import Any

from adapters.base import Adapter
from adapters.bland import Bland
from adapters.cartesia import Cartesia
from adapters.deepgram_agent import DeepgramAgent
from adapters.elevenlabs import ElevenLabs
from adapters.factory import Factory
from adapters.gemini_live import GeminiLive
from adapters.generic import Generic
from adapters.livekit import LiveKit
from adapters.pipecat import Pipecat
from adapters.realtime import Grok, Inworld, OpenAIRealtime
from adapters.retell import Retell
from adapters.stt import Stt
from adapters.ultravox import Ultravox
from adapters.vapi import Vapi

_ALL: list[Adapter[Any]] = [
    Vapi(),
    Retell(),
    ElevenLabs(),
    Bland(),
    Ultravox(),
    OpenAIRealtime(),
    Grok(),
    Inworld(),
    DeepgramAgent(),
    GeminiLive(),
    Stt(),
    Pipecat(),
    LiveKit(),
    Cartesia(),
    Factory(),
    Generic(),
]
ADAPTERS = {adapter.name: adapter for adapter in _ALL}
