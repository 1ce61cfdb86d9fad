"""The server for a command: one that is running, or else one of its own that lasts as long as it does."""

import os
import secrets
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from sidecar_oracle.agents.api import Api, local_url
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.tether import Tethered, last_words

# What would join a temporary server to a real deployment.
_NOT_INHERITED = ("DATABASE_URL", "REDIS_URL", "SECRET_KEY", "PREVIOUS_SECRET_KEY", "PUBLIC_URL", "TWILIO_")
# The first start may fetch Postgres and Redis.
_START_SECONDS = 600
_STOP_SECONDS = 20


@contextmanager
def server(
    url: str | None, data_dir: Path | None, *, is_private: bool, needed_for: str | None
) -> Iterator[Api]:
    """`needed_for` names what only a lasting server has, if the command asks for any such thing."""
    # So that a run is cancelled and a temporary folder removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    if not is_private and (url := url or _answering(data_dir, "healthz")):
        yield Api(url, data_dir)
    elif needed_for is not None:
        advice = "Leave out --private." if is_private else "Run `sidecar serve`, or set SIDECAR_URL."
        raise StartupError(f"{needed_for} needs a running server. {advice}")
    else:
        print("Starting a temporary server. Its first start may fetch Postgres and Redis.", file=sys.stderr)
        with _temporary() as api:
            yield api


@contextmanager
def _temporary() -> Iterator[Api]:
    key = f"sco_test_{secrets.token_urlsafe(24)}"
    theirs = tuple(f"SIDECAR_{name}" for name in _NOT_INHERITED)
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith(theirs)}
    with TemporaryDirectory(prefix="sidecar-test-") as name:
        folder, log = Path(name), Path(name) / "server.log"
        command = [sys.executable, "-P", "-m", "sidecar_oracle", "serve", "--port", "0", "--data-dir", name]
        environment |= {"SIDECAR_API_KEY": key}
        with Tethered(command, name="the server", env=environment, log=log, grace=_STOP_SECONDS) as process:
            give_up_at = time.monotonic() + _START_SECONDS
            while (url := _answering(folder, "readyz")) is None:
                if process.wait(0.05) is not None or time.monotonic() > give_up_at:
                    raise StartupError(f"The temporary server did not start: {last_words(log)}")
            yield Api(url, key=key)


def _answering(data_dir: Path | None, route: str) -> str | None:
    if url := local_url(data_dir):
        with suppress(httpx.HTTPError, httpx.InvalidURL):
            return url if httpx.get(f"{url}/{route}", timeout=10, trust_env=False).is_success else None
    return None
