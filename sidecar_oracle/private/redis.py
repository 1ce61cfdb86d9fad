"""Running a private Redis, which keeps nothing on disk."""

from pathlib import Path

from sidecar_oracle.private.binaries import redis_program, server_environment
from sidecar_oracle.private.tether import Tethered

_SETTINGS = {
    "port": "0",
    "unixsocketperm": "700",
    "save": "",
    "appendonly": "no",
    "crash-log-enabled": "no",  # A crash report quotes the command in hand.
}


def socket_path(sockets: Path) -> Path:
    return sockets / "redis.sock"


def url(sockets: Path) -> str:
    return f"redis+socket://{socket_path(sockets)}"


def prepare(home: Path, sockets: Path, lock: int) -> Tethered:
    settings = {**_SETTINGS, "unixsocket": str(socket_path(sockets))}
    return Tethered(
        [redis_program(), *(word for name, value in settings.items() for word in (f"--{name}", value))],
        name="Redis",
        env=server_environment(),
        log=home / "server.log",
        cwd=home,
        restart=True,
        pass_fds=[lock],
    )
