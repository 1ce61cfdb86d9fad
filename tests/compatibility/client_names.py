"""The client's public names and signatures, and the changes that would break a program that uses them.

They are read from the source, since no one environment can hold all the frameworks that the client imports.
"""

from pathlib import Path

import griffe

_CLIENT = Path(__file__).parents[2] / "client"
_BY_PLACE = ("positional-only", "positional or keyword")
_VARIADIC = ("variadic positional", "variadic keyword")


def describe(package="sidecar_client", folder=_CLIENT):
    root = griffe.load(package, search_paths=[folder], allow_inspection=False, try_relative_path=False)
    return dict(_members(package, root))


def breaks(old, new):
    for name, was in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif was["kind"] != new[name]["kind"]:
            yield f"{name} was {was['kind']}, and is {new[name]['kind']}"
        else:
            yield from (f"{name}: {how}" for how in _changes(was["parameters"], new[name]["parameters"]))


def _changes(old, new):
    places = {each["name"]: place for place, each in enumerate(new)}
    for place, was in enumerate(old):
        if was["kind"] in _VARIADIC:
            if was["kind"] not in [each["kind"] for each in new]:
                yield f"*{was['name']} is gone"
        elif was["name"] not in places:
            yield f"{was['name']} is gone"
        else:
            now = new[places[was["name"]]]
            has_moved = was["kind"] in _BY_PLACE and places[was["name"]] != place
            if has_moved or now["kind"] not in (was["kind"], "positional or keyword"):
                yield f"{was['name']} cannot be passed as it was"
            if was["default"] not in (None, now["default"]):
                yield f"{was['name']} had the default {was['default']}, and has {now['default'] or 'none'}"
    known = {each["name"] for each in old}
    for now in new:
        if now["name"] not in known and now["default"] is None and now["kind"] not in _VARIADIC:
            yield f"{now['name']} is now required"


def _members(path, owner):
    for name, member in owner.all_members.items():
        is_private = name.startswith("_") and not (owner.is_class and name.endswith("__"))
        if is_private or (member.is_alias and owner.is_module and not member.is_exported):
            continue
        kind = "async function" if member.is_function and "async" in member.labels else member.kind.value
        parameters = list(map(_parameter, member.parameters)) if member.is_function else []
        yield f"{path}.{name}", {"kind": kind, "parameters": parameters}
        if member.is_module or member.is_class:
            yield from _members(f"{path}.{name}", member)


def _parameter(parameter):
    default = None if parameter.default is None else str(parameter.default)
    return {"name": parameter.name, "kind": parameter.kind.value, "default": default}
