"""conda-forge's builds, fetched once into a cache that all of a user's data folders share."""

import os
import shutil
import sys
from pathlib import Path

from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import explained, shared_with_children, user_folder
from sidecar_oracle.private.tether import Tethered, last_words

_INSTALLER = Path(__file__).with_name("conda_install.py")
_FETCH_SECONDS = 900


def cache_dir() -> Path:
    if chosen := os.environ.get("SIDECAR_CACHE_DIR"):
        return Path(chosen).expanduser().resolve()
    # Under root, Postgres runs as a user who cannot enter root's home.
    return Path("/var/cache/sidecar-oracle") if os.geteuid() == 0 else user_folder("XDG_CACHE_HOME", ".cache")


def fetched(package: str, major: int, *, otherwise: str) -> Path:
    """The folder of a package's programs. `otherwise` tells the user what to do if it cannot be had."""
    prefix = cache_dir() / f"{package}-{major}"
    # An installation holds its own path, so it cannot be renamed into place. This file marks it as whole.
    whole = prefix / ".complete"
    with explained(f"Cannot keep {package} in {prefix.parent} (SIDECAR_CACHE_DIR moves it)"):
        if not whole.exists():
            _make_readable_folder(prefix.parent)
            busy = f"Another process is still fetching {package} into {prefix}."
            with shared_with_children(
                prefix.with_suffix(".lock"), patience=_FETCH_SECONDS, busy=busy
            ) as lock:
                if not whole.exists():
                    _install(f"{package} {major}.*", prefix, lock, otherwise)
                    whole.touch()
    return prefix / "bin"


def _install(spec: str, prefix: Path, lock: int, otherwise: str) -> None:
    mirror = os.environ.get("SIDECAR_CONDA_CHANNEL")
    source = "SIDECAR_CONDA_CHANNEL" if mirror else "conda-forge"
    print(f"Fetching {spec} from {source} into {prefix} (first run only)...", file=sys.stderr, flush=True)
    downloads, log = prefix.with_suffix(".downloads"), prefix.with_suffix(".log")
    for leftover in (prefix, downloads):
        shutil.rmtree(leftover, ignore_errors=True)
    log.unlink(missing_ok=True)
    command: list[str | Path] = [sys.executable, "-P", _INSTALLER, mirror or source, spec, prefix, downloads]
    with Tethered(command, name="the installer", log=log, pass_fds=[lock]) as installer:
        status = installer.wait(_FETCH_SECONDS)
    shutil.rmtree(downloads, ignore_errors=True)
    if status != 0:
        shutil.rmtree(prefix, ignore_errors=True)
        cause = "it took too long" if status is None else last_words(log).removeprefix("error: ")
        raise StartupError(f"Cannot fetch {spec} from {source} ({cause}): check the network, or {otherwise}.")
    log.unlink()


def _make_readable_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_readable_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
