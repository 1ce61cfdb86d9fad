"""The file given to `--tools`."""

from pathlib import Path
from typing import Any

import msgspec
import yaml

from adapters.files.text import Text
from adapters.payload import decode_json
from reducer.config import ToolDeclaration
from reducer.truth.tools import check_declarations
from sidecar_oracle.audit.sources import cause_of

MAX_CHARACTERS = 1_000_000


def load_declarations(path: Path) -> tuple[ToolDeclaration, ...]:
    """Raises ValueError, naming the cause."""
    declarations = []
    for number, entry in enumerate(_entries(read_document(path)), start=1):
        try:
            declarations.append(msgspec.convert(entry, ToolDeclaration))
        except msgspec.ValidationError as error:
            name = entry.get("name") if isinstance(entry, dict) else None
            fields = ", ".join(ToolDeclaration.__struct_fields__)
            raise ValueError(
                f"tool {name if isinstance(name, str) else number}: {error} (a tool has {fields})"
            ) from None
    check_declarations(declarations)
    return tuple(declarations)


def read_document(path: Path) -> Any:
    """A small file of YAML or JSON. Raises ValueError, naming the cause."""
    return _parse(read_small_file(path, MAX_CHARACTERS))


def read_small_file(path: Path, most_characters: int) -> str:
    """In whatever encoding it was saved. Raises ValueError, naming the cause."""
    try:
        with path.open("rb") as stream:
            text = Text(stream)
            source = text.peek(most_characters + 1)
    except OSError as error:
        raise ValueError(cause_of(error)) from None
    if text.fault or len(source) > most_characters:
        raise ValueError(text.fault or f"the file is longer than {most_characters:,} characters")
    return source


def _parse(source: str) -> Any:
    try:
        # JSON that is indented with tabs is not YAML.
        return decode_json(source)
    except ValueError:
        pass
    try:
        return yaml.safe_load(source)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(f"{line}neither YAML nor JSON: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"neither YAML nor JSON: {error}") from None


def _entries(document: Any) -> list[Any]:
    if isinstance(document, dict) and document.keys() == {"tools"}:
        document = document["tools"]
    if isinstance(document, list):
        return document
    if isinstance(document, dict) and all(isinstance(entry, dict | None) for entry in document.values()):
        return [{"name": name, **(entry or {})} for name, entry in document.items()]
    raise ValueError("expected a list of tools, or a mapping from each tool's name to its declaration")
