"""The `widget` part of an agent's definition."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints
from yarl import URL

from agent_factory.fields import Name, Sentence, Strict

MAX_MESSAGE_CHARACTERS = 2000


def _origin(text: str) -> str:
    """As a browser writes it in the Origin header."""
    try:
        url = URL(text)
        origin = str(url.origin())
    except ValueError:
        origin = None
    if origin is None or url.scheme not in ("http", "https") or any(mark in text for mark in "*@ "):
        raise ValueError("must be one origin, such as https://www.example.com, with no wildcard")
    if url.path != "/" or url.query_string or url.fragment:
        raise ValueError(f"must have no path or query: write {origin}")
    return origin


Origin = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300), AfterValidator(_origin)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]


class Limits(Strict):
    visitor_conversations_per_hour: Count = 20
    agent_conversations_per_hour: Count = 500
    visitor_messages_per_minute: Count = 30
    agent_messages_per_minute: Count = 600
    messages_per_conversation: int = Field(default=100, ge=1, le=1000)
    conversation_seconds: float = Field(default=1800, ge=1, le=4 * 3600)
    idle_seconds: float = Field(default=600, ge=1, le=3600)


class WidgetSettings(Strict):
    origins: list[Origin] = Field(default=[], max_length=100)
    title: Name | None = None
    notice: Sentence | None = None
    voice: bool = True
    language: Annotated[str, StringConstraints(pattern=r"^[a-z]{2}$")] | None = None
    limits: Limits = Limits()
