"""The real server, and a bare FastAPI application to compare it with."""

import os
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from sidecar_oracle.private.tether import Tethered

API_KEY = "benchmark-key-0123456789abcdef0123456789"
AUTHORIZATION = {"Authorization": f"Bearer {API_KEY}"}


class Running(NamedTuple):
    url: str
    pid: int
    data_dir: Path


@contextmanager
def sidecar(**settings: str) -> Iterator[Running]:
    with _started([sys.executable, "-P", "-m", "sidecar_oracle", "serve"], settings) as running:
        yield running


@contextmanager
def bare(module: str = "bare") -> Iterator[Running]:
    command = [sys.executable, "-m", "uvicorn", "--app-dir", str(Path(__file__).parent), f"{module}:app"]
    with _started([*command, "--log-level", "warning"], {}) as running:
        yield running


@contextmanager
def _started(command: list[str], settings: dict[str, str]) -> Iterator[Running]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        settings = {"api_key": API_KEY, "allowed_hosts": "127.0.0.1", "data_dir": folder, **settings}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SIDECAR_")}
        environment |= {f"SIDECAR_{name.upper()}": value for name, value in settings.items()}
        log = Path(folder, "output.log")
        with Tethered([*command, "--port", str(port)], env=environment, log=log, grace=30) as process:
            url = f"http://127.0.0.1:{port}"
            while not _is_ready(url):
                if not process.running:
                    raise SystemExit(log.read_text())
                time.sleep(0.1)
            assert process.pid is not None
            yield Running(url, process.pid, Path(folder))


def _is_ready(url: str) -> bool:
    with suppress(OSError), urlopen(f"{url}/readyz", timeout=1):
        return True
    return False
