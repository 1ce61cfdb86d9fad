"""The small process between a tethered command and its owner. Run as a script, on the standard library alone.

Standard input is the tether: a byte on it asks for a stop, and its end means that the owner is dead.
Standard output carries one line back: the command's pid, or why it could not start.
"""

import contextlib
import ctypes
import json
import os
import select
import signal
import subprocess
import sys
import time
from typing import Any

ORPHAN_GRACE_SECONDS = 3.0
_PR_SET_PDEATHSIG = 1


def _start(plan: dict[str, Any]) -> "subprocess.Popen[bytes]":
    def stop_with_keeper() -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, plan["stop_signal"])

    uid, gid = plan["user"] or (None, None)
    return subprocess.Popen(
        plan["command"],
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        pass_fds=plan["pass_fds"],
        user=uid,
        group=gid,
        extra_groups=None if uid is None else [],
        process_group=0,
        preexec_fn=stop_with_keeper,
    )


def _watch(child: "subprocess.Popen[bytes]", plan: dict[str, Any], signals: int) -> None:
    """Return when the child has ended, or has outstayed its grace."""
    sources = [0, signals]
    deadline: float | None = None
    while child.poll() is None and (deadline is None or time.monotonic() < deadline):
        ready = select.select(sources, [], [], 1.0 if deadline is None else 0.05)[0]
        asked = signals in ready and any(number != signal.SIGCHLD for number in os.read(signals, 64))
        # A fork of the owner can hold the pipe open after the owner has died.
        orphaned = os.getppid() != plan["owner"]
        if 0 in ready:
            if os.read(0, 1):
                asked = True
            else:
                orphaned = True
                sources.remove(0)
        if deadline is None and (asked or orphaned):
            child.send_signal(plan["stop_signal"])
            deadline = time.monotonic() + plan["grace"]
        if deadline is not None and orphaned:
            deadline = min(deadline, time.monotonic() + ORPHAN_GRACE_SECONDS)


def main() -> int:
    plan = json.loads(sys.argv[1])
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        child = _start(plan)
    except OSError as error:
        print(error.strerror)
        return 127
    try:
        os.write(1, f"{child.pid}\n".encode())
        _watch(child, plan, signals)
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.kill()
    status = child.wait()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main())
