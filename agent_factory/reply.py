"""One reply's way from the task that writes it to the channel that speaks it."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager

from agent_factory.outputs import Output, Say

Outputs = AsyncGenerator[Output, None]


class Reply:
    def __init__(self) -> None:
        self.is_stopped = False
        self._outputs: asyncio.Queue[Output | None] = asyncio.Queue()
        self._deadline: asyncio.Timeout | None = None
        self._last_character = ""

    @property
    def has_spoken(self) -> bool:
        return bool(self._last_character)

    def say(self, words: str, *, continues: bool = False, interruptible: bool = True) -> str:
        """Returns what goes to the channel, which is nothing once the reply has been stopped."""
        if not continues and (words := words.lstrip()) and self._last_character.strip():
            words = f" {words}"
        if self.is_stopped or not words:
            return ""
        self._last_character = words[-1]
        self._outputs.put_nowait(Say(words, interruptible))
        return words

    def finish(self, *last: Output) -> None:
        for output in (*last, None):
            self._outputs.put_nowait(output)

    def stop(self) -> None:
        self.is_stopped = True
        self.finish()
        self.allow(0)

    @asynccontextmanager
    async def within(self, seconds: float) -> AsyncIterator[None]:
        """Raises `TimeoutError` when the time is up, and also when the reply is stopped."""
        try:
            async with asyncio.timeout(0 if self.is_stopped else seconds) as self._deadline:
                yield
        finally:
            self._deadline = None

    def allow(self, seconds: float) -> None:
        """Move the deadline of `within`."""
        if self._deadline is not None and not self._deadline.expired():
            self._deadline.reschedule(asyncio.get_running_loop().time() + (0 if self.is_stopped else seconds))

    async def outputs(self) -> Outputs:
        try:
            while (output := await self._outputs.get()) is not None:
                if not self.is_stopped or (isinstance(output, Say) and not output.interruptible):
                    yield output
        finally:
            self.stop()
