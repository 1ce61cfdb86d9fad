"""When Twilio will have finished saying what it was given. Ending the session sooner may cut it off."""

import asyncio
import time
from contextlib import suppress

_CHARACTERS_PER_SECOND = 13
_START_SECONDS = 0.8
_LONGEST_WAIT_SECONDS = 30
_TAIL = 24


class Playback:
    """Twilio's own reports of played text end the wait. Without them, a slow speaker's pace does."""

    def __init__(self) -> None:
        self._queued = self._played = ""
        self.ends_at = 0.0
        self._is_quiet = asyncio.Event()

    def queue(self, text: str) -> None:
        self._queued = _tail(self._queued, text)
        begins_at = max(self.ends_at, time.monotonic() + _START_SECONDS)
        self.ends_at = begins_at + len(text) / _CHARACTERS_PER_SECOND
        self._is_quiet.clear()

    def played(self, text: str) -> None:
        self._played = _tail(self._played, text)
        if self._played == self._queued:
            self.stop()

    def stop(self) -> None:
        self._queued = self._played = ""
        self.ends_at = 0.0
        self._is_quiet.set()

    async def finished(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(self.ends_at - time.monotonic(), _LONGEST_WAIT_SECONDS)):
                await self._is_quiet.wait()


def _tail(earlier: str, text: str) -> str:
    return (earlier + "".join(filter(str.isalnum, text.casefold())))[-_TAIL:]
