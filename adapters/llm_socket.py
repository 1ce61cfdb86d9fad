"""For a platform that reaches its custom LLM over a socket of its own design, not by chat completions."""

from abc import ABC, abstractmethod
from typing import Any

from msgspec import Struct

from reducer.events import Event


class Heard(Struct, frozen=True, kw_only=True):
    """What one frame means.

    `answers` go back at once. `messages` are the call so far, as chat messages, and `reply_id` is set if the
    model must now answer them. `events` are whatever else the frame said of the call.
    """

    answers: tuple[Any, ...] = ()
    messages: list[dict[str, Any]] | None = None
    reply_id: int | None = None
    events: tuple[Event, ...] = ()


class LlmSocket(ABC):
    @abstractmethod
    def opening(self, greeting: str) -> list[Any]:
        """The frames that we send first. With an empty greeting, the caller speaks first."""

    @abstractmethod
    def read(self, frame: Any) -> Heard:
        """Raises `Malformed`, and nothing else."""

    @abstractmethod
    def say(self, reply_id: int, words: str, *, is_last: bool = False, ends_call: bool = False) -> Any:
        """The frame for one piece of a reply."""
