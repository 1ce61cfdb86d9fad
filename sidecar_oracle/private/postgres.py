"""Making and running a private Postgres cluster."""

import os
import pwd
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path

from sidecar_oracle.private.binaries import postgres_programs, server_environment
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import sync_folder
from sidecar_oracle.private.tether import Tethered, last_words

_DESCRIPTORS = Path("/proc/self/fd")
_PORT = 5432  # Only part of the socket's name: nothing listens on TCP.
_SETTINGS = {
    "listen_addresses": "",
    "port": _PORT,
    "unix_socket_permissions": "0700",
    "max_connections": 200,
    "fsync": "on",
    # An error's text, detail and statement can all quote a row. LOG ranks above ERROR here.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


def socket_path(sockets: Path) -> Path:
    return sockets / "postgres" / f".s.PGSQL.{_PORT}"


def url(sockets: Path) -> str:
    return f"postgresql://postgres@/postgres?host={socket_path(sockets).parent}&port={_PORT}"


def prepare(home: Path, sockets: Path, lock: int, stack: ExitStack) -> Tethered:
    """The server for the cluster in `home`, which is made if need be. `stack` must outlast the server."""
    user, cluster = _account(), home / "data"
    programs = postgres_programs(_major_version(cluster), user)
    if not cluster.exists():
        _initialise(cluster, programs, user, lock)
    socket_path(sockets).parent.mkdir(mode=0o700)
    data, data_fds = _hand_over(cluster, user, stack)
    run, run_fds = _hand_over(socket_path(sockets).parent, user, stack)
    _forget_dead_server(cluster, run)
    settings = [f"--{name}={value}" for name, value in _SETTINGS.items()]
    return Tethered(
        [programs / "postgres", "-D", data, "-k", run, *settings],
        name="Postgres",
        env=server_environment(),
        log=home / "server.log",
        cwd=Path("/"),
        stop_signal=signal.SIGINT,
        grace=20,
        restart=True,
        user=user,
        pass_fds=[lock, *data_fds, *run_fds],
    )


def is_ready(home: Path, pid: int | None) -> bool:
    """By the status line that pg_ctl reads."""
    lines = _pid_file(home / "data")
    return lines[:1] == [str(pid)] and lines[7:8] == ["ready"]


def _account() -> tuple[int, int] | None:
    """Postgres refuses to run as root."""
    if os.geteuid() != 0:
        return None
    advice = "run as an ordinary user, or set SIDECAR_DATABASE_URL"
    if not _DESCRIPTORS.is_dir():
        raise StartupError(f"Under root, a private Postgres needs Linux's /proc: {advice}.")
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise StartupError(
            f"Postgres refuses to run as root, and there is no user nobody: {advice}."
        ) from None
    return nobody.pw_uid, nobody.pw_gid


def _hand_over(folder: Path, user: tuple[int, int] | None, stack: ExitStack) -> tuple[Path, list[int]]:
    """The path by which Postgres reaches a folder, and the descriptors it must inherit for that.

    A path through an open descriptor skips the folder's parents, so they can stay closed to `user`.
    """
    folder.chmod(0o700)
    if user is None:
        return folder, []
    if folder.stat().st_uid != user[0]:
        # The folder itself comes last, so that an interrupted change is taken up again.
        for path in (*folder.rglob("*"), folder):
            os.chown(path, *user, follow_symlinks=False)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    stack.callback(os.close, descriptor)
    return _DESCRIPTORS / str(descriptor), [descriptor]


def _major_version(cluster: Path) -> int | None:
    if not cluster.exists():
        return None
    try:
        return int((cluster / "PG_VERSION").read_text())
    except (FileNotFoundError, ValueError):
        raise StartupError(
            f"{cluster} has no valid PG_VERSION: restore it from a backup, or move it away to start afresh."
        ) from None


def _initialise(cluster: Path, programs: Path, user: tuple[int, int] | None, lock: int) -> None:
    """The cluster gets its name only once it is whole."""
    draft, log = cluster.with_suffix(".new"), cluster.with_name("initdb.log")
    shutil.rmtree(draft, ignore_errors=True)
    log.unlink(missing_ok=True)
    draft.mkdir(mode=0o700)
    with ExitStack() as stack:
        path, descriptors = _hand_over(draft, user, stack)
        initdb = Tethered(
            [programs / "initdb", "-D", path, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale"],
            env=server_environment(),
            log=log,
            cwd=Path("/"),
            user=user,
            pass_fds=[lock, *descriptors],
        )
        if stack.enter_context(initdb).wait() != 0:
            raise StartupError(f"Cannot create a database in {cluster}: {last_words(log)} (see {log}).")
    draft.rename(cluster)
    sync_folder(cluster.parent)


def _forget_dead_server(cluster: Path, run: Path) -> None:
    """After a reboot the old pid may be some other process's, and Postgres would refuse to start.

    Our lock proves that no server of ours is left. One started by hand names another socket folder.
    """
    for named in _pid_file(cluster)[4:5]:
        if Path(named) == run or Path(named).parent == _DESCRIPTORS:
            (cluster / "postmaster.pid").unlink()


def _pid_file(cluster: Path) -> list[str]:
    try:
        return [
            line.strip() for line in (cluster / "postmaster.pid").read_text(errors="replace").splitlines()
        ]
    except FileNotFoundError:
        return []
