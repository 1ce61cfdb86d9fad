"""JSON schemas of tools' arguments: nothing is fetched, and the work of a check is bounded."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from pydantic import StringConstraints, TypeAdapter
from pydantic_core import SchemaError as PatternError
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

LONGEST_SCHEMA = 20_000
MOST_PARTS = 500
DEEPEST = 12
_MOST_FAULTS = 3
_UNSUPPORTED = (
    "$id",
    "$schema",
    "$dynamicRef",
    "patternProperties",
    "unevaluatedItems",
    "unevaluatedProperties",
)


def checked_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema as we keep it. Raises ValueError with the cause."""
    schema = {name: value for name, value in schema.items() if name not in ("$schema", "$id")}
    if schema.get("type") != "object":
        raise ValueError('must be a JSON schema with "type": "object"')
    try:
        if len(json.dumps(schema)) > LONGEST_SCHEMA:
            raise ValueError(f"is longer than {LONGEST_SCHEMA} characters")
        Draft202012Validator.check_schema(schema, format_checker=FormatChecker(formats=()))
        parts = sum(1 for _ in islice(_parts(schema, schema, 0), MOST_PARTS + 1))
    except SchemaError as error:
        raise ValueError(f"is not a valid JSON schema at {error.json_path}: {error.message[:200]}") from None
    except RecursionError:
        raise ValueError(f"is nested more than {DEEPEST} deep") from None
    except TypeError:
        raise ValueError("holds a value that is not JSON; put dates in quotes") from None
    if parts > MOST_PARTS:
        raise ValueError(f"has more than {MOST_PARTS} parts, counting each use of a $ref")
    return schema


def faults_in(arguments: Any, schema: dict[str, Any]) -> list[str]:
    validator = _Validator(schema, registry=Registry(), format_checker=Draft202012Validator.FORMAT_CHECKER)
    return [
        f"{'.'.join(map(str, error.absolute_path)) or 'arguments'}: {error.message}"[:300]
        for error in islice(validator.iter_errors(arguments), _MOST_FAULTS)
    ]


def _parts(part: Any, whole: dict[str, Any], depth: int) -> Iterator[Any]:
    if depth > DEEPEST:
        raise ValueError(f"is nested more than {DEEPEST} deep, or refers to itself")
    yield part
    if not isinstance(part, dict):
        return
    if keyword := next((each for each in _UNSUPPORTED if each in part), None):
        raise ValueError(f"uses {keyword}, which is not supported")
    if "pattern" in part:
        matcher(part["pattern"])
    if "$ref" in part:
        yield from _parts(_target(part["$ref"], whole), whole, depth + 1)
    for child in DRAFT202012.subresources_of(part):
        yield from _parts(child, whole, depth + 1)


def _target(reference: str, whole: dict[str, Any]) -> Any:
    if not reference.startswith(("#/$defs/", "#/definitions/")) or reference.count("/") != 2:
        raise ValueError("has a $ref that is not of the form #/$defs/NAME; nothing is fetched")
    try:
        return Registry().resolver_with_root(DRAFT202012.create_resource(whole)).lookup(reference).contents
    except Unresolvable:
        raise ValueError(f"has a $ref to {reference[:100]}, which it does not define") from None


@lru_cache(maxsize=1024)
def matcher(pattern: str) -> TypeAdapter[str]:
    """pydantic's engine runs in linear time, which Python's does not."""
    try:
        return TypeAdapter(Annotated[str, StringConstraints(pattern=pattern)])
    except PatternError:
        raise ValueError(
            f"has the pattern {pattern[:100]!r}, which is invalid or uses look-around or back-references"
        ) from None


def has_match(pattern: str, text: str) -> bool:
    try:
        matcher(pattern).validate_python(text)
    except ValueError:
        return False
    return True


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not has_match(pattern, value):
        yield ValidationError(f"does not match {pattern!r}")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]
