"""One thread for the whole process, which tells each link when it has frames to send.

Waking a thread costs more than all else that is done with a frame, so the host is never the one to do it.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_TICK_SECONDS = 0.01


class _Ticker:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._checks: set[Callable[[], None]] = set()
        self._is_running = False

    @contextmanager
    def calling(self, check: Callable[[], None]) -> Iterator[None]:
        """`check` is called at each tick, and must neither wait nor raise."""
        with self._lock:
            if not self._is_running:
                with suppress(RuntimeError):  # The process is exiting. Closing a link sends what it holds.
                    threading.Thread(target=self._run, name="sidecar-ticker", daemon=True).start()
                    self._is_running = True
            self._checks.add(check)
        try:
            yield
        finally:
            with self._lock:
                self._checks.discard(check)

    def _run(self) -> None:
        while checks := self._due():
            for check in checks:
                check()
            time.sleep(_TICK_SECONDS)

    def _due(self) -> list[Callable[[], None]]:
        with self._lock:
            self._is_running = bool(self._checks)
            return list(self._checks)


ticker = _Ticker()

# A forked worker inherits the state but not the thread.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=ticker.reset)
