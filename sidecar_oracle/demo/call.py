"""A scripted call, whatever its platform, and one in our own format."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from reducer.events import Role

Fields = dict[str, Any]
# Sends one webhook, and gives its reply.
Post = Callable[[Fields], Awaitable[Any]]

SECONDS_PER_WORD = 0.3
PAUSE_SECONDS = 0.7


class ScriptedCall(ABC):
    """Its clock is the script's, so a call of a minute plays in a moment.

    `patience` is how long it waits for a whisper that is due, as a busy machine can lag behind a script.
    """

    def __init__(self, number: str) -> None:
        self.id = str(uuid4())
        self.number = number
        self.now = self.began = time.time()
        self.patience = 0.0
        self._unread: list[str] = []
        self._has_note = asyncio.Event()

    def take_note(self, text: str) -> None:
        self._unread.append(text)
        self._has_note.set()

    async def is_told(self, words: str, patience: float | None = None) -> bool:
        """Whether a whisper with these words has really arrived. Each counts once."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self.patience if patience is None else patience):
                while not (notes := [note for note in self._unread if words in note]):
                    self._has_note.clear()
                    await self._has_note.wait()
            self._unread.remove(notes[0])
            return True
        return False

    async def caller(self, words: str) -> None:
        await self._turn("caller", words)

    async def agent(self, words: str) -> None:
        await self._turn("agent", words)

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def tool(self, name: str, arguments: Fields, result: Fields) -> None: ...

    @abstractmethod
    async def end(self) -> None: ...

    @abstractmethod
    async def _speak(self, role: Role, words: str, began: float) -> None:
        """The turn has just ended."""

    async def _turn(self, role: Role, words: str) -> None:
        began = self.now + PAUSE_SECONDS
        self.now = began + SECONDS_PER_WORD * len(words.split())
        await self._speak(role, words, began)


class GenericCall(ScriptedCall):
    """Whispers come in the webhook's reply, so it posts its events whenever the script listens for one."""

    def __init__(self, number: str, post: Post) -> None:
        super().__init__(number)
        self._post = post
        self._events: list[Fields] = []

    async def is_told(self, words: str, patience: float | None = None) -> bool:
        await self._send()
        return await super().is_told(words, 0)

    async def start(self) -> None:
        self._add("call.started", caller_number=self.number)

    async def tool(self, name: str, arguments: Fields, result: Fields) -> None:
        run = tool_call_id()
        self._add("tool.called", tool_call_id=run, name=name, arguments=arguments)
        self.now += PAUSE_SECONDS
        self._add("tool.returned", tool_call_id=run, result=result)

    async def end(self) -> None:
        self._add("call.ended", reason="the caller hung up")
        await self._send()

    async def _speak(self, role: Role, words: str, began: float) -> None:
        self._add("speech", role=role, text=words, at=began, ended_at=self.now)

    def _add(self, kind: str, **fields: Any) -> None:
        self._events.append({"type": kind, "at": self.now, **fields})

    async def _send(self) -> None:
        events, self._events = self._events, []
        if events:
            for whisper in (await self._post({"call_id": self.id, "events": events}))["whispers"]:
                self.take_note(whisper["message"]["text"])


def tool_call_id() -> str:
    return f"call_{uuid4().hex[:8]}"
