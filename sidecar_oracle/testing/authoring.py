"""What `sidecar scenarios` writes a suite about."""

import os
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from pydantic import ValidationError

from agent_factory.script import faults_of_validation
from control_plane.test_calls.target import Target
from sidecar_oracle.agents.api import Api
from sidecar_oracle.agents.applying import checked
from sidecar_oracle.agents.files import MAX_CHARACTERS, read_agent_file
from sidecar_oracle.audit.declarations import read_document, read_small_file
from sidecar_oracle.private.errors import StartupError


class Drafted(NamedTuple):
    """The target as the server is `sent` it, and as it is `written` in the suite."""

    sent: dict[str, Any]
    written: dict[str, Any]


def target_of_agent_file(path: Path, output: Path | None) -> Drafted:
    definition = checked(read_agent_file(path)).model_dump(mode="json", exclude_unset=True)
    folder = output.parent if output else Path()
    return Drafted({"definition": definition}, {"agent_file": os.path.relpath(path, folder)})


def target_of_prompt(path: Path, tools: Path | None) -> Drafted:
    reading = path
    try:
        target: dict[str, Any] = {"prompt": read_small_file(path, MAX_CHARACTERS).strip()}
        if tools is not None:
            listed = read_document(reading := tools)
            target["tools"] = listed.get("tools") if isinstance(listed, dict) else listed
        Target.model_validate(target)
    except ValidationError as error:
        fault = faults_of_validation(error)[0]
        raise StartupError(f"{path if fault.place == ('prompt',) else reading}: {fault}") from None
    except ValueError as error:
        raise StartupError(f"{reading}: {error}") from None
    return Drafted(target, target)


def call_id_of(api: Api, given: str) -> str:
    found = api.request("GET", "/v1/calls", params={"provider_call_id": given})["data"]
    if len(found) > 1:
        ids = ", ".join(call["id"] for call in found)
        raise StartupError(f"Several agents have a call {given!r}. Give one by its id: {ids}.")
    try:
        return str(found[0]["id"] if found else UUID(given))
    except ValueError:
        raise StartupError(f"No call has the id {given!r}.") from None
