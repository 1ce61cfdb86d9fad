"""One call's link to the server. It never blocks its caller, and never raises."""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

from sidecar_client import _frames
from sidecar_client._backlog import Backlog
from sidecar_client._guard import harmless, logger
from sidecar_client._pump import Pump

_STALE_AFTER_SECONDS = 8.0
_EXIT_SECONDS = 2.0

LinkT = TypeVar("LinkT", bound="Link")


@dataclass(frozen=True)
class Whisper:
    """`message` is the platform's own frame, ready to forward."""

    id: str
    message: Any


class Link:
    """Copies a call's frames to an agent's `stream_url`, from any thread or event loop.

    `on_whisper` is called once for each whisper: on the event loop that made the link, or on the link's own
    thread if there was none. After `close`, the link tries for `linger` seconds to deliver what it holds.
    """

    def __init__(
        self,
        stream_url: str,
        call_id: str,
        on_whisper: Callable[[Whisper], object] | None = None,
        *,
        buffer_bytes: int = 4 * 2**20,
        linger: float = 30.0,
    ) -> None:
        self.call_id = call_id
        self.on_whisper = on_whisper
        self._host_loop = _running_loop()
        self._backlog = Backlog(buffer_bytes)
        self._seen: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._to_settle = 0
        self._overdue = 0
        url = f"{stream_url}?call_id={quote(str(call_id), safe='', errors='replace')}"
        self._pump = Pump(url, call_id, self._backlog, self._take_whisper, linger)
        self._pump.start()

    @property
    def connected(self) -> bool:
        return self._pump.connected

    @property
    def pending(self) -> int:
        """How many frames the server has yet to acknowledge."""
        return len(self._backlog)

    @property
    def dropped(self) -> int:
        """How many frames were lost, audio aside."""
        return self._backlog.dropped

    def received(self, message: object, *, settle: bool = False) -> None:
        """Copy a frame that the platform sent: JSON as text or bytes, a dict, or a pydantic model."""
        self._copy("server", message, settle)

    def sent(self, message: object, *, settle: bool = False) -> None:
        """Copy a frame that was sent to the platform."""
        self._copy("client", message, settle)

    def settle(self, timeout: float) -> bool:
        """Wait for the whispers drawn by frames that were copied with `settle=True`.

        False if they may be yet to come. It does not wait on a server that is down or already overdue.
        """
        seq, done = self._to_settle, threading.Event()
        if self._worth_waiting(timeout) and self._backlog.when_acknowledged(seq, done.set):
            self._pump.wake()
            done.wait(timeout)
        return self._has_settled(seq)

    async def asettle(self, timeout: float) -> bool:
        """`settle`, for an event loop."""
        seq, done, loop = self._to_settle, asyncio.Event(), asyncio.get_running_loop()
        if not self._worth_waiting(timeout):
            return not self._backlog.holds(seq)
        if self._backlog.when_acknowledged(seq, lambda: _call_on(loop, done.set)):
            self._pump.wake()
            timer = loop.call_later(timeout, done.set)
            try:
                await done.wait()
            finally:
                timer.cancel()
        else:
            # A whisper may have been handed to this loop and not yet taken.
            await asyncio.sleep(0)
        return self._has_settled(seq)

    @harmless
    def close(self) -> None:
        """End the call. This returns at once, and the rest is sent in the background."""
        if not self._pump.closing:
            self._pump.close()
            # Unlike `atexit`, a thread also holds a worker process that is about to exit.
            with suppress(RuntimeError):
                threading.Thread(target=self._hold_exit, name="sidecar-exit", daemon=False).start()

    def wait_closed(self, timeout: float) -> bool:
        """Whether the link has finished its work, after waiting at most `timeout` seconds."""
        return self._pump.finished.wait(timeout)

    def __enter__(self: LinkT) -> LinkT:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self: LinkT) -> LinkT:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def _copy(self, direction: str, message: object, settle: bool) -> None:
        if self._pump.closing or self._pump.finished.is_set():
            return
        try:
            text = _frames.encode(message)
        except Exception as error:
            logger.warning("call %s: a frame is not JSON (%s)", self.call_id, type(error).__name__)
            self._backlog.lose()
        else:
            if text is None:
                return
            flag = '"settle":true,' if settle else ""
            seq = self._backlog.add(f'"direction":"{direction}",{flag}"message":{text}')
            if settle and seq is not None:
                self._to_settle = seq

    def _worth_waiting(self, timeout: float) -> bool:
        pump = self._pump
        return timeout > 0 and not (
            pump.failing or pump.finished.is_set() or self._backlog.holds(self._overdue)
        )

    def _has_settled(self, seq: int) -> bool:
        if not self._backlog.holds(seq):
            return True
        if not self._backlog.holds(self._overdue):
            self._overdue = seq
        return False

    def _hold_exit(self) -> None:
        deadline = time.monotonic() + _EXIT_SECONDS
        while not (self._pump.failing or self.wait_closed(0.02)) and time.monotonic() < deadline:
            pass

    def _take_whisper(self, whisper_id: str, message: Any) -> None:
        if whisper_id in self._seen:
            return
        self._seen.add(whisper_id)
        is_preamble = isinstance(message, dict) and message.get("type") == "preamble"
        # A server that is working through a backlog whispers about a moment that has passed.
        if self._backlog.seconds_behind() > _STALE_AFTER_SECONDS and not is_preamble:
            return
        if self._host_loop is None:
            self._apply(Whisper(whisper_id, message))
        else:
            _call_on(self._host_loop, lambda: self._apply(Whisper(whisper_id, message)))

    @harmless
    def _apply(self, whisper: Whisper) -> None:
        if self.on_whisper is None or self._pump.closing:
            return
        if inspect.isawaitable(outcome := self.on_whisper(whisper)):
            task = asyncio.create_task(_finish(outcome))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)


async def _finish(work: Awaitable[object]) -> None:
    try:
        await work
    except Exception:
        logger.exception("a whisper was not applied; the call goes on")


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def _call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], None]) -> None:
    with suppress(RuntimeError):  # The loop has closed, and the call with it.
        loop.call_soon_threadsafe(callback)
