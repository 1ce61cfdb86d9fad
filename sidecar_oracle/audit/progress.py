"""A progress bar on standard error, which appears only at a terminal and only once a run has grown long."""

import sys
import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from adapters.plain_text import counted

QUIET_SECONDS = 1.5


class ReadingProgress:
    def __init__(self, total_bytes: int | None, *, wanted: bool = True) -> None:
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=total_bytes)
        self._show_at = time.monotonic() + QUIET_SECONDS if wanted and sys.stderr.isatty() else None
        self._calls = 0

    def __enter__(self) -> "ReadingProgress":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def read(self, size: int) -> None:
        self._bar.advance(self._task, size)

    def count_call(self) -> None:
        self._calls += 1
        if self._show_at is not None and time.monotonic() >= self._show_at:
            self._bar.update(self._task, description=counted(self._calls, "call"))
            self._bar.start()
