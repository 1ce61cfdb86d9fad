"""The data folder: where it is, who holds it, and where its servers' sockets go."""

import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from sidecar_oracle.private.errors import StartupError

# A socket's path holds about 100 bytes. These characters need no quoting in a URL or a server's settings.
_FIT_FOR_SOCKETS = re.compile(r"[A-Za-z0-9_./-]{1,76}")
_DYING_HOLDER_SECONDS = 1.5

# A record lock is not inherited, even by a fork, but neither does it keep out its own process.
_held: set[Path] = set()


def default_data_dir() -> Path:
    return user_folder("XDG_DATA_HOME", ".local/share")


def user_folder(variable: str, under_home: str) -> Path:
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / under_home) / "sidecar-oracle"


@contextlib.contextmanager
def hold_data_dir(path: Path) -> Iterator[Path]:
    """Create the folder and keep other holders out. Gives its absolute path."""
    path = Path(path).expanduser().resolve()
    if path in _held:
        raise _taken(path, str(os.getpid()))
    with explained(f"Cannot use the data folder {path}"):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(path / "sidecar.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        with explained(f"Cannot lock the data folder {path}"):
            if not _acquire(fcntl.lockf, descriptor, _DYING_HOLDER_SECONDS):
                raise _taken(path, os.read(descriptor, 20).decode(errors="replace"))
            os.ftruncate(descriptor, 0)
            os.write(descriptor, str(os.getpid()).encode())
        _held.add(path)
        yield path
    finally:
        _held.discard(path)
        os.close(descriptor)


@contextlib.contextmanager
def shared_with_children(lock: Path, *, patience: float, busy: str) -> Iterator[int]:
    """A lock to pass to child processes. It is free again only when we and all of them are gone."""
    descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if not _acquire(fcntl.flock, descriptor, patience):
            raise StartupError(busy)
        yield descriptor
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def explained(what_failed: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror or error
        raise StartupError(f"{what_failed}: {cause}.") from error


def sync_folder(folder: Path) -> None:
    """Make the names in it survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def socket_folder(home: Path) -> Path:
    """Inside a server's own folder if that path will do, or else under /tmp."""
    if _FIT_FOR_SOCKETS.fullmatch(str(home)):
        return home / "run"
    return Path("/tmp") / f"sidecar-{os.geteuid()}-{hashlib.sha256(bytes(home)).hexdigest()[:20]}"


def is_private(folder: Path) -> bool:
    try:
        found = folder.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077


def make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.geteuid():
        raise StartupError(f"{folder} belongs to another user: run as that user, or pass another --data-dir.")
    if not is_private(folder):
        folder.chmod(0o700)


@contextlib.contextmanager
def fresh_socket_folder(home: Path) -> Iterator[Path]:
    folder = socket_folder(home)
    shutil.rmtree(folder, ignore_errors=True)
    make_private(folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _taken(path: Path, pid: str) -> StartupError:
    holder = f"another sidecar (pid {pid})" if pid.isdigit() else "another sidecar"
    return StartupError(f"The data folder {path} is in use by {holder}: stop it, or pass another --data-dir.")


def _acquire(lock: Callable[[int, int], object], descriptor: int, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while True:
        try:
            lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)
        else:
            return True
