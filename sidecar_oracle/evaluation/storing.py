"""Sending a run to a server, whose console then shows it."""

from dataclasses import dataclass
from tempfile import NamedTemporaryFile

import msgspec

from control_plane.memory_evaluations.limits import LONGEST_NAME
from memory.evaluation.comparison import Report
from sidecar_oracle.agents.api import Api
from sidecar_oracle.private.errors import StartupError

_PATH = "/v1/memory-evaluations"


@dataclass(frozen=True)
class Destination:
    """Both methods raise `StartupError`."""

    api: Api
    name: str | None = None

    def check(self) -> None:
        """Before any model is paid for."""
        if len(self.name or "") > LONGEST_NAME:
            raise StartupError(f"--name may have at most {LONGEST_NAME} characters.")
        self.api.request("GET", _PATH, params={"limit": 1})

    def store(self, report: Report) -> str:
        """Returns the address of the run's page."""
        query = {"name": self.name} if self.name else {}
        stored = self.api.request("POST", _PATH, params=query, content=msgspec.json.encode(report))
        return f"{self.api.url}/console/memory/evaluations/{stored['id']}"


def set_aside(report: Report) -> str:
    """A run may have cost money, so one that a server would not take is kept. Returns the file's path."""
    with NamedTemporaryFile(prefix="memory-evaluation-", suffix=".json", delete=False) as file:
        file.write(msgspec.json.encode(report))
    return file.name
