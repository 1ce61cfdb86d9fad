"""Private Postgres and Redis servers, on Unix sockets, for as long as a `with` block lasts."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from sidecar_oracle.private import postgres, redis
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import (
    explained,
    fresh_socket_folder,
    is_private,
    make_private,
    shared_with_children,
    socket_folder,
)
from sidecar_oracle.private.tether import Tethered, last_words

_OLD_SERVER_SECONDS = 15
_READY_SECONDS = 300  # Recovery after a crash replays the write-ahead log first.


class PrivateServer:
    def __init__(self, url: str, process: Tethered, log: Path, is_ready: Callable[[], bool]) -> None:
        self.url = url
        self.log = log
        self._process = process
        self._is_ready = is_ready

    @property
    def pid(self) -> int | None:
        return self._process.pid

    def start(self) -> None:
        """Return once the server takes connections, at the same URL as ever."""
        process = self._process.start()
        pid, deadline = process.pid, time.monotonic() + _READY_SECONDS
        while not self._is_ready():
            ended = pid is None or process.pid != pid
            if ended or time.monotonic() > deadline:
                process.stop()
                cause = last_words(self.log) if ended else f"not ready after {_READY_SECONDS} seconds"
                raise StartupError(f"{process.name} did not start: {cause} (see {self.log}).")
            time.sleep(0.01)

    def stop(self) -> None:
        self._process.stop()


@contextmanager
def private_postgres(data_dir: Path) -> Iterator[PrivateServer]:
    """Its URL is libpq's: `postgresql://postgres@/postgres?host=FOLDER&port=5432`."""
    home = _home(data_dir, "postgres")
    with ExitStack() as stack:
        with explained(f"Cannot set up Postgres in {home}"):
            lock, sockets = _move_in(home, stack)
            process = postgres.prepare(home, sockets, lock, stack)
        server = PrivateServer(
            postgres.url(sockets), process, home / "server.log", lambda: postgres.is_ready(home, process.pid)
        )
        stack.callback(server.stop)
        server.start()
        yield server


@contextmanager
def private_redis(data_dir: Path) -> Iterator[PrivateServer]:
    """Its URL is Celery's: `redis+socket://PATH`. redis-py spells that scheme `unix`."""
    home = _home(data_dir, "redis")
    with ExitStack() as stack:
        with explained(f"Cannot set up Redis in {home}"):
            lock, sockets = _move_in(home, stack)
            process = redis.prepare(home, sockets, lock)
        server = PrivateServer(
            redis.url(sockets), process, home / "server.log", lambda: _listens(redis.socket_path(sockets))
        )
        stack.callback(server.stop)
        server.start()
        yield server


def running_urls(data_dir: Path) -> tuple[str | None, str | None]:
    """The database and Redis URLs of a data folder's servers, each None unless it is listening now."""
    database, broker = (socket_folder(_home(data_dir, name)) for name in ("postgres", "redis"))
    return (
        postgres.url(database) if is_private(database) and _listens(postgres.socket_path(database)) else None,
        redis.url(broker) if is_private(broker) and _listens(redis.socket_path(broker)) else None,
    )


def has_database(data_dir: Path) -> bool:
    return (_home(data_dir, "postgres") / "data").exists()


@contextmanager
def no_postgres_in(data_dir: Path) -> Iterator[None]:
    """Wait for the last Postgres here to go, and keep another from starting."""
    with _vacated(_home(data_dir, "postgres")):
        yield


def _home(data_dir: Path, name: str) -> Path:
    return Path(data_dir).expanduser().resolve() / name


def _move_in(home: Path, stack: ExitStack) -> tuple[int, Path]:
    """Gives the lock and an empty socket folder."""
    return stack.enter_context(_vacated(home)), stack.enter_context(fresh_socket_folder(home))


def _vacated(home: Path) -> AbstractContextManager[int]:
    """Wait for every process of the last server here to go."""
    home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    make_private(home)
    busy = f"A server is still running in {home}: stop it, or pass another --data-dir."
    return shared_with_children(home / "lock", patience=_OLD_SERVER_SECONDS, busy=busy)


def _listens(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        return probe.connect_ex(str(path)) == 0
