"""Suite files: found, read, and checked as far as that needs no server."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from uuid import UUID

from pydantic import ValidationError

from adapters.plain_text import one_line
from agent_factory.script import Fault, faults_of_validation
from control_plane.test_calls.suite import Suite
from sidecar_oracle.agents.applying import checked
from sidecar_oracle.agents.files import AgentFile, Place, fill_secrets, read_agent_file, read_settings
from sidecar_oracle.private.errors import StartupError

_MOST_FAULTS = 20
_JSON_VALUES = ("result", "with", "when", "definition", "settings", "parameters", "endpoint")
_TEXT = (
    "name",
    "persona",
    "goal",
    "script",
    "variables",
    "caller_number",
    "says",
    "never_says",
    "matches",
    "never_matches",
    "stage",
    "error",
    "agent",
    "agent_file",
)


@dataclass(frozen=True)
class SuiteFile:
    """`body` is for `POST /v1/test-runs`, once the id of `stored_agent`, if there is one, has been put in."""

    file: AgentFile
    body: dict[str, Any]
    stored_agent: str | None = None
    agent_file: AgentFile | None = None

    @property
    def name(self) -> str:
        return str(self.body["name"]).strip()

    def place_in_file(self, place: Sequence[str]) -> Place:
        """The server counts only the scenarios that were chosen."""
        if len(place) < 2 or place[0] != "scenarios":
            return tuple(place)
        chosen = self.body["scenarios"][int(place[1])]
        return ("scenarios", self.file.fields["scenarios"].index(chosen), *place[2:])

    def complaint(self, fault: Fault) -> str:
        if self.agent_file is not None and fault.place[:2] == ("target", "definition"):
            return self.agent_file.complaint(fault.place[2:], fault.cause)
        return one_line(self.file.complaint(*fault))


def read_suites(
    paths: Sequence[Path], overrides: Mapping[str, Any], patterns: Sequence[str]
) -> list[SuiteFile]:
    """`overrides` replace each file's own settings. Any `patterns` choose scenarios by name."""
    suites: dict[str, SuiteFile] = {}
    for file in {file.path.resolve(): file for path in paths for file in _files(path)}.values():
        suite = _suite(file, overrides)
        # Scenarios that will not be chosen must not count toward the limit on calls.
        _check(suite, {"repeats": 1} if patterns else {})
        if (other := suites.setdefault(suite.name, suite)) is not suite:
            cause = f"{other.file.path} is named {suite.name!r} too; give one of them another `name`"
            raise StartupError(file.complaint(("name",), cause))
    return _chosen(list(suites.values()), patterns) if patterns else list(suites.values())


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_suite_file(path: Path) -> AgentFile:
    return read_settings(path, "suite", "scenarios:", _is_text)


def target_of(file: AgentFile) -> tuple[Any, AgentFile | None]:
    """A suite's target as the API takes it, but for an agent's name, and the agent's file if it names one."""
    target = file.fields.get("target")
    if not isinstance(target, dict):
        return target, None
    fill_secrets(file, target, ("target",))
    if "agent_file" not in target:
        return target, None
    if not isinstance(name := target["agent_file"], str) or not _is_file(path := file.path.parent / name):
        cause = f"there is no file {name!r}, counting from this file's folder"
        raise StartupError(one_line(file.complaint(("target", "agent_file"), cause)))
    checked(agent_file := read_agent_file(path))
    rest = {name: value for name, value in target.items() if name != "agent_file"}
    return rest | {"definition": agent_file.fields}, agent_file


def _is_file(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file()
    return False


def _files(path: Path) -> Iterator[AgentFile]:
    if not path.is_dir():
        yield read_suite_file(path)
        return
    found = (
        each
        for each in sorted(path.rglob("*"))
        if is_yaml(each)
        and each.is_file()
        and not any(part.startswith(".") for part in each.relative_to(path).parts)
    )
    # Agents' files may lie beside their suites.
    files = [file for file in map(read_suite_file, found) if file.fields.keys() & {"scenarios", "target"}]
    if not files:
        raise StartupError(f"{path}: the folder holds no YAML file with `scenarios`")
    yield from files


def _suite(file: AgentFile, overrides: Mapping[str, Any]) -> SuiteFile:
    if not file.fields.keys() & {"scenarios", "target"}:
        raise StartupError(f"{file.path}: not a suite, which has a `target` and `scenarios`")
    target, agent_file = target_of(file)
    body = {"name": file.path.stem, **file.fields, **overrides} | ({"target": target} if target else {})
    stored = target.get("agent") if isinstance(target, dict) else None
    return SuiteFile(file, body, stored if isinstance(stored, str) else None, agent_file)


def _check(suite: SuiteFile, changes: dict[str, Any]) -> None:
    body = suite.body | changes
    try:
        read = Suite.model_validate(body if suite.stored_agent is None else with_agent(body, UUID(int=0)))
        definition = read.target.own_definition()
        faults = [] if definition is None else read.faults(definition)
    except ValidationError as error:
        faults = faults_of_validation(error)
    if faults:
        raise StartupError("\n".join(map(suite.complaint, faults[:_MOST_FAULTS])))


def with_agent(body: Mapping[str, Any], agent_id: UUID | str) -> dict[str, Any]:
    return {**body, "target": body["target"] | {"agent": str(agent_id)}}


def _chosen(suites: list[SuiteFile], patterns: Sequence[str]) -> list[SuiteFile]:
    def fits(scenario: Mapping[str, Any], pattern: str) -> bool:
        name, pattern = scenario["name"].casefold(), pattern.casefold()
        return pattern in name or fnmatchcase(name, pattern)

    for pattern in patterns:
        if not any(fits(scenario, pattern) for suite in suites for scenario in suite.body["scenarios"]):
            raise StartupError(f"No scenario's name matches {pattern!r}.")
    for suite in suites:
        suite.body["scenarios"] = [
            each for each in suite.body["scenarios"] if any(fits(each, pattern) for pattern in patterns)
        ]
    chosen = [suite for suite in suites if suite.body["scenarios"]]
    for suite in chosen:
        _check(suite, {})
    return chosen


def _is_text(place: Place) -> bool:
    return not any(part in _JSON_VALUES for part in place) and any(part in _TEXT for part in place)
