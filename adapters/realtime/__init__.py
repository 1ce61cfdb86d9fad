"""OpenAI's Realtime protocol, and the two platforms that speak dialects of it."""

from adapters.realtime.grok import Grok
from adapters.realtime.inworld import Inworld
from adapters.realtime.openai import OpenAIRealtime

__all__ = ["Grok", "Inworld", "OpenAIRealtime"]
