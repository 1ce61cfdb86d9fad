"""A tool's JSON schema as a plain list of arguments, where the list says all that the schema does."""

from dataclasses import dataclass
from typing import Any

KINDS = {"string": "Text", "number": "Number", "integer": "Whole number", "boolean": "Yes or no"}


@dataclass(frozen=True)
class Argument:
    name: str
    kind: str
    description: str | None
    is_required: bool


def plain_arguments(schema: dict[str, Any]) -> list[Argument] | None:
    """None unless toolbox.js would build this very schema from the list."""
    properties = schema.get("properties")
    if properties is None or not all(_is_plain(name, each) for name, each in properties.items()):
        return None
    required = [name for name in properties if name in schema.get("required", ())]
    if schema != {"type": "object", "properties": properties} | ({"required": required} if required else {}):
        return None
    return [
        Argument(name, each["type"], each.get("description"), name in required)
        for name, each in properties.items()
    ]


def _is_plain(name: str, described: Any) -> bool:
    return (
        name.isidentifier()
        and isinstance(described, dict)
        and described.keys() <= {"type", "description"}
        and described.get("type") in list(KINDS)
        and _survives_a_field(described.get("description", "none"))
    )


def _survives_a_field(text: str) -> bool:
    return bool(text) and text == text.strip() and text.isprintable()
