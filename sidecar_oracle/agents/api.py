"""The server that the commands talk to."""

import os
from pathlib import Path
from typing import Any

import httpx

from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import default_data_dir

# `sidecar serve` keeps its address in the data folder while it runs.
ADDRESS_FILE = "address"

_USUAL_URL = "http://127.0.0.1:8700"
_SECONDS = 200


class Refused(StartupError):
    """The server's own words."""


class Api:
    def __init__(self, url: str | None, data_dir: Path | None = None, *, key: str | None = None) -> None:
        url = url or local_url(data_dir) or os.environ.get("SIDECAR_PUBLIC_URL") or _USUAL_URL
        self.url = url.rstrip("/")
        key = key or os.environ.get("SIDECAR_API_KEY", "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise StartupError("Set SIDECAR_API_KEY to your key. `sidecar keys create` makes one.")
        self.headers = {"Authorization": f"Bearer {key}"}

    def request(self, method: str, path: str, **options: Any) -> Any:
        try:
            response = httpx.request(
                method, self.url + path, headers=self.headers, timeout=_SECONDS, trust_env=False, **options
            )
            body = None if response.status_code == 204 else response.json()
        except UnicodeEncodeError:
            raise StartupError("Some of the text given is not valid Unicode, so it cannot be sent.") from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            cause = "its answer is not JSON" if isinstance(error, ValueError) else str(error) or "no answer"
            raise StartupError(
                f"Cannot use the server at {self.url}: {cause}. Run `sidecar serve`, or set SIDECAR_URL."
            ) from None
        if not response.is_success:
            detail = body.get("detail") if isinstance(body, dict) else None
            raise Refused(detail or f"HTTP {response.status_code}")
        return body

    def agents(self) -> list[dict[str, Any]]:
        page = self.request("GET", "/v1/agents")
        agents: list[dict[str, Any]] = page["data"]
        while page["next_cursor"]:
            page = self.request("GET", "/v1/agents", params={"cursor": page["next_cursor"]})
            agents += page["data"]
        return agents

    def agent(self, id_or_name: str) -> dict[str, Any] | None:
        found = [agent for agent in self.agents() if id_or_name in (agent["id"], agent["name"])]
        if len(found) > 1:
            ids = ", ".join(agent["id"] for agent in found)
            raise StartupError(f"Several agents are named {id_or_name!r}. Give one by its id: {ids}.")
        return found[0] if found else None

    def existing_agent(self, id_or_name: str) -> dict[str, Any]:
        if (agent := self.agent(id_or_name)) is None:
            raise StartupError(f"No agent has the id or name {id_or_name!r}. See `sidecar agents list`.")
        return agent


def local_url(data_dir: Path | None) -> str | None:
    """Where the data folder's `sidecar serve` listens. One that was killed leaves its address behind."""
    try:
        return ((data_dir or default_data_dir()).expanduser() / ADDRESS_FILE).read_text().strip()
    except OSError:
        return None
