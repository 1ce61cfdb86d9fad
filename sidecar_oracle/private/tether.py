"""Commands that cannot outlive this process, however it ends."""

import contextlib
import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from sidecar_oracle.private.errors import StartupError

logger = logging.getLogger(__name__)

_KEEPER = Path(__file__).with_name("keeper.py")
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
_LOG_BYTES = 8 * 2**20


class Tethered:
    """A command, started by `start()` or by `with`, that is gone within seconds of this process's death.

    It is sent `stop_signal`, and after `grace` seconds (three at most, if we are dead) its process group is
    killed. `env` is its whole environment, and `user` a (uid, gid). Its output goes to `log`, or else to
    our standard error. With `restart`, it is started again whenever it ends unasked.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        *,
        name: str | None = None,
        env: Mapping[str, str] | None = None,
        log: Path | None = None,
        cwd: Path | None = None,
        stop_signal: signal.Signals = signal.SIGTERM,
        grace: float = 5.0,
        restart: bool = False,
        user: tuple[int, int] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.name = name or Path(command[0]).name
        self._plan = {
            "command": [str(word) for word in command],
            "stop_signal": int(stop_signal),
            "grace": grace,
            "user": user,
            "pass_fds": list(pass_fds),
        }
        self._env, self._log, self._cwd, self._pass_fds, self._restart = env, log, cwd, pass_fds, restart
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._keeper: subprocess.Popen[bytes] | None = None
        self._watcher: threading.Thread | None = None
        self._pid: int | None = None

    @property
    def pid(self) -> int | None:
        """The command's own pid while it runs. A restart changes it."""
        return self._pid

    @property
    def running(self) -> bool:
        return self._pid is not None

    def start(self) -> Self:
        with self._lock:
            if self._watcher is None or not self._watcher.is_alive():
                self._stopping.clear()
                self._spawn()
                self._watcher = threading.Thread(target=self._watch, name=f"tether {self.name}", daemon=True)
                self._watcher.start()
        return self

    def stop(self) -> None:
        """Return once the command is gone. It can be started again."""
        with self._lock:
            self._stopping.set()
            if self._keeper is not None and self._keeper.stdin is not None:
                with contextlib.suppress(BrokenPipeError, ValueError):
                    self._keeper.stdin.write(b".")
        self.wait()

    def wait(self, timeout: float | None = None) -> int | None:
        """The exit status (128 + N after signal N), or None if the command has not ended in time."""
        if self._watcher is None or self._keeper is None:
            return None
        self._watcher.join(timeout)
        return None if self._watcher.is_alive() else self._keeper.returncode

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _spawn(self) -> None:
        plan = json.dumps({**self._plan, "owner": os.getpid()})
        try:
            with contextlib.ExitStack() as stack:
                keeper = subprocess.Popen(
                    [sys.executable, "-I", "-S", _KEEPER, plan],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=_open_log(self._log, stack) if self._log else None,
                    env=self._env,
                    cwd=self._cwd,
                    pass_fds=self._pass_fds,
                    start_new_session=True,
                )
        except OSError as error:
            raise StartupError(f"Cannot start {self.name}: {error}.") from error
        assert keeper.stdout is not None
        answer = keeper.stdout.readline().decode().strip()
        if not answer.isdigit():
            keeper.communicate()
            raise StartupError(f"Cannot start {self.name}: {answer or 'it ended at once'}.")
        keeper.stdout.close()
        self._keeper, self._pid = keeper, int(answer)

    def _watch(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            began = time.monotonic()
            status = self._reap()
            if not self._restart or self._stopping.is_set():
                return
            if time.monotonic() - began > _LONGEST_PAUSE:
                pause = _FIRST_PAUSE
            self._stopping.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
            with self._lock:
                if self._stopping.is_set():
                    return
                logger.warning("%s ended with status %s; starting it again", self.name, status)
                try:
                    self._spawn()
                except StartupError as error:
                    logger.error("%s", error)

    def _reap(self) -> int:
        keeper = self._keeper
        assert keeper is not None and keeper.stdin is not None
        status = keeper.wait()
        with self._lock:
            if status < 0 and self._pid is not None:
                # The keeper itself was killed, so its last duty falls to us.
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._pid, signal.SIGKILL)
            self._pid = None
            keeper.stdin.close()
        return status


def last_words(log: Path) -> str:
    """The line near the end of a log that best says what went wrong."""
    lines = [line.strip() for line in log.read_bytes()[-4000:].decode(errors="replace").splitlines()]
    lines = [line for line in lines if line][-6:]
    grave = [line for line in lines if any(word in line.lower() for word in ("fatal", "panic", "error"))]
    return (grave or lines or ["it gave no reason"])[-1].rstrip(".")


def _open_log(log: Path, stack: contextlib.ExitStack) -> int:
    if log.is_file() and log.stat().st_size > _LOG_BYTES:
        log.replace(log.with_name(log.name + ".1"))
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    stack.callback(os.close, descriptor)
    return descriptor
