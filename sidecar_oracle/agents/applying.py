"""Making an agent match its file."""

from pydantic import ValidationError

from control_plane.agents.definition import Definition
from sidecar_oracle.agents.api import Api, Refused
from sidecar_oracle.agents.files import AgentFile
from sidecar_oracle.private.errors import StartupError

_MOST_FAULTS = 20


def checked(file: AgentFile) -> Definition:
    try:
        return Definition.model_validate(file.fields)
    except ValidationError as error:
        complaints = (
            file.complaint(each["loc"], each["msg"].removeprefix("Value error, "))
            for each in error.errors()[:_MOST_FAULTS]
        )
        raise StartupError("\n".join(complaints)) from None


def apply_file(api: Api, file: AgentFile, current: dict[str, object] | None) -> str:
    """Returns what was done. `current` is the agent to replace, if there is one."""
    try:
        if current is None:
            agent, outcome = api.request("POST", "/v1/agents", json=file.fields), "created"
        else:
            agent = api.request("PUT", f"/v1/agents/{current['id']}", json=file.fields)
            outcome = "unchanged" if agent["version"] == current["version"] else "updated"
    except Refused as error:
        field, _, cause = str(error).partition(": ")
        if cause and " " not in field:
            raise StartupError(file.complaint(field.split("."), cause)) from None
        raise
    return f"{agent['name']}: {outcome}, version {agent['version']}, id {agent['id']}"
