"""A file of settings, such as an agent's, in YAML or JSON, with the line of each value."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from adapters.payload import MAX_NESTING, decode_json
from sidecar_oracle.audit.declarations import read_small_file
from sidecar_oracle.private.errors import StartupError

MAX_CHARACTERS = 1_000_000
_MOST_VALUES = 100_000
_SECRETS = ("api_key", "provider_api_key", "signing_secret", "webhook_secret")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_FENCE = re.compile(r"```.*")
_WORDS = {"true": True, "false": False, "null": None, "~": None}

Place = tuple[str | int, ...]


class _Fault(Exception):
    def __init__(self, mark: Any, cause: str) -> None:
        super().__init__(cause)
        self.line = mark.line + 1


@dataclass(frozen=True)
class AgentFile:
    path: Path
    fields: dict[str, Any]
    root: yaml.Node | None

    def complaint(self, place: Sequence[str | int], cause: str) -> str:
        """It names the line of the place, or of the nearest thing around it that the file has."""
        node, line = self.root, None
        for part in map(str, place):
            if isinstance(node, yaml.MappingNode):
                found = next((pair for pair in node.value if pair[0].value == part), None)
            elif isinstance(node, yaml.SequenceNode) and part.isdecimal() and int(part) < len(node.value):
                found = (node.value[int(part)],) * 2
            else:
                found = None
            if found is None:
                break
            line, node = found[0].start_mark.line + 1, found[1]
        where = f"{self.path}:{line}" if line else str(self.path)
        return ": ".join(filter(None, [where, ".".join(map(str, place)), cause]))


def read_agent_file(path: Path) -> AgentFile:
    read = read_settings(path, "agent", "name: Front desk")
    file = AgentFile(path, {"provider": "factory"} | read.fields, read.root)
    fill_secrets(file, file.fields, ())
    return file


def read_settings(
    path: Path, noun: str, example: str, is_text: Callable[[Place], bool] = lambda place: False
) -> AgentFile:
    """The file holds one `noun`. Where a place `is_text`, even a number or `true` stays as it was typed."""
    source = _source(path)
    try:
        fields, root = _parsed(source, noun, is_text)
    except _Fault as fault:
        raise StartupError(f"{path}:{fault.line}: {fault}") from None
    except (yaml.YAMLError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error).splitlines()[0]
        raise StartupError(f"{path}: neither YAML nor JSON: {cause}") from None
    if not isinstance(fields, dict):
        raise StartupError(f"{path}: expected one {noun}'s settings, such as `{example}`")
    return AgentFile(path, fields, root)


def _source(path: Path) -> str:
    try:
        source = read_small_file(path, MAX_CHARACTERS)
    except ValueError as error:
        raise StartupError(f"{path}: {error}") from None
    # A file pasted from a page may keep its fence. Blank lines in its place keep the numbering.
    if source.lstrip().startswith("```") and source.rstrip().endswith("\n```"):
        return _FENCE.sub("", source.rstrip().removesuffix("```"), count=1)
    return source


def _parsed(source: str, noun: str, is_text: Callable[[Place], bool]) -> tuple[Any, yaml.Node | None]:
    with suppress(ValueError):
        fields = decode_json(source)
        # JSON is nearly YAML, which is enough to find its lines.
        with suppress(yaml.YAMLError):
            return fields, yaml.compose(source.replace("\t", " "), yaml.SafeLoader)
        return fields, None
    try:
        documents = [node for node in yaml.compose_all(source, yaml.SafeLoader) if node.value]
    except yaml.MarkedYAMLError as error:
        cause = str(error.problem)
        if "'\\t'" in cause:
            cause = "it allows no tab here, so use spaces"
        elif (at := source.find("\xa0")) >= 0:
            cause += f" (line {source.count(chr(10), 0, at) + 1} has a no-break space)"
        raise _Fault(error.problem_mark, f"not valid YAML: {cause}") from None
    if len(documents) > 1:
        raise _Fault(documents[1].start_mark, f"a second document begins, and a file holds one {noun}")
    return (_Values(is_text).of(documents[0], (), 0), documents[0]) if documents else (None, None)


class _Values:
    """Only JSON's words and numbers lose their text. YAML's own rules would spoil +1415…, 09:00 and NO."""

    def __init__(self, is_text: Callable[[Place], bool]) -> None:
        self._is_text = is_text
        self._values = 0
        self._characters = 0

    def of(self, node: yaml.Node, place: Place, depth: int) -> Any:
        self._values += 1
        self._characters += len(node.value)
        if depth > MAX_NESTING or self._values > _MOST_VALUES or self._characters > MAX_CHARACTERS:
            raise _Fault(node.start_mark, "the file is too large or too deep, counting each use of an alias")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.of(each, (*place, at), depth + 1) for at, each in enumerate(node.value)]
        if self._is_text(place):
            return node.value
        if getattr(node, "style", None) or (node.tag.endswith(":str") and not _NUMBER.fullmatch(node.value)):
            return node.value
        if _NUMBER.fullmatch(node.value):
            return decode_json(node.value)
        return _WORDS.get(node.value.lower(), node.value)

    def _mapping(self, node: yaml.MappingNode, place: Place, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _Fault(key.start_mark, "text that begins with { or [ needs quotes")
            if key.value in own:
                raise _Fault(key.start_mark, f"{key.value[:80]} is given twice")
            if key.value == "<<":
                for each in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(each, yaml.MappingNode):
                        raise _Fault(key.start_mark, "<< takes a mapping, or a list of them")
                    merged = self.of(each, place, depth) | merged
            elif value.value != "" or value.style:
                own[key.value] = self.of(value, (*place, key.value), depth)
        return merged | own


def fill_secrets(file: AgentFile, fields: dict[str, Any], place: tuple[str, ...]) -> None:
    for name, value in fields.items():
        if isinstance(value, dict):
            fill_secrets(file, value, (*place, name))
        elif name in _SECRETS and isinstance(value, str) and (found := _VARIABLE.fullmatch(value)):
            if not os.environ.get(found[1]):
                raise StartupError(
                    file.complaint((*place, name), f"{found[1]} is not set in the environment")
                )
            fields[name] = os.environ[found[1]]
