"""Definitions to start from."""

from functools import cache
from importlib.resources import files
from typing import Any, Literal, get_args

import yaml

TemplateName = Literal["receptionist", "sales"]
TEMPLATE_NAMES: tuple[TemplateName, ...] = get_args(TemplateName)


@cache
def template(name: TemplateName) -> dict[str, Any]:
    """Callers must not alter it."""
    fields: dict[str, Any] = yaml.safe_load(files(__name__).joinpath(f"{name}.yaml").read_text("utf-8"))
    return fields


def laid_over(base: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Each setting within a section is replaced whole: opening hours must not mix with a template's."""
    merged = dict(base)
    for name, value in given.items():
        if isinstance(base.get(name), dict) and isinstance(value, dict | None):
            merged[name] = base[name] | (value or {})
        else:
            merged[name] = value
    return merged
