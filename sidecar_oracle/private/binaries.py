"""Which Postgres and Redis programs to run: the machine's own, or else conda-forge's."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.fetch import fetched

OLDEST_POSTGRES = 14
FETCHED_POSTGRES = 17
OLDEST_REDIS = (6, 2)
FETCHED_VALKEY = 9

# Where Debian, the PostgreSQL RPMs and Homebrew keep server programs, off the PATH.
POSTGRES_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql@*/bin",
    "usr/local/opt/postgresql@*/bin",
)


def postgres_programs(major: int | None, user: tuple[int, int] | None) -> Path:
    """The folder of a Postgres that `user` can run, of version `major` if one is given."""
    for folder in _postgres_folders():
        version = _version(folder / "postgres", user) if (folder / "initdb").exists() else None
        if version and (version[0] == major if major else version[0] >= OLDEST_POSTGRES):
            return folder
    wanted = major or FETCHED_POSTGRES
    needed = f"Postgres {major}, which made this data folder" if major else "Postgres"
    otherwise = f"install {needed}, or set SIDECAR_DATABASE_URL"
    folder = fetched("postgresql", wanted, otherwise=otherwise)
    if _version(folder / "postgres", user) is None:
        who = "The user nobody" if user else "This user"
        raise StartupError(
            f"{who} cannot run {folder / 'postgres'}: set SIDECAR_CACHE_DIR to a folder that all can read, "
            f"or {otherwise}."
        )
    return folder


def redis_program() -> Path:
    for name in ("redis-server", "valkey-server"):
        found = shutil.which(name)
        if found and (_version(Path(found), None) or (0, 0)) >= OLDEST_REDIS:
            return Path(found).absolute()
    otherwise = "install Redis or Valkey, or set SIDECAR_REDIS_URL"
    return fetched("valkey-server", FETCHED_VALKEY, otherwise=otherwise) / "valkey-server"


def server_environment() -> dict[str, str]:
    """None of our secrets, and none of the PG* variables that would redirect a server."""
    kept = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    return {**kept, "LC_ALL": "C", "TZ": "UTC"}


def _postgres_folders() -> Iterator[Path]:
    for entry in os.get_exec_path():
        if found := shutil.which("postgres", path=entry):
            yield Path(found).resolve().parent
    for pattern in POSTGRES_FOLDERS:
        folders = Path("/").glob(pattern)
        yield from sorted(folders, key=lambda path: [*map(int, re.findall(r"\d+", str(path)))], reverse=True)


def _version(program: Path, user: tuple[int, int] | None) -> tuple[int, int] | None:
    uid, gid = user or (None, None)
    try:
        answer = subprocess.run(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=30,
            cwd="/",
            env=server_environment(),
            user=uid,
            group=gid,
            extra_groups=[] if user else None,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(rb"(\d+)(?:\.(\d+))?", answer.stdout)
    return (int(found[1]), int(found[2] or 0)) if found else None
