"""The command line as a script depends on it, and the changes that would break one."""

from enum import EnumType
from typing import get_args, get_origin

from typer.main import get_command

from sidecar_oracle import cli


def describe(app=cli.app):
    return dict(_walk("sidecar", get_command(app)))


def breaks(old, new):
    for command, parameters in old.items():
        if command not in new:
            yield f"{command} is gone"
            continue
        for name, was in parameters.items():
            if name in new[command]:
                yield from (f"{command} {name} {how}" for how in _changes(was, new[command][name]))
            else:
                yield f"{command} {name} is gone"
        was_required = {name for name, each in parameters.items() if each["required"]}
        known = {now["name"] for name, now in new[command].items() if name in was_required}
        for name, now in new[command].items():
            if now["required"] and now["name"] not in known:
                yield f"{command} {name} is now required"


def _changes(was, now):
    if now["type"] not in (was["type"], "str") or was["is_flag"] != now["is_flag"]:
        yield f"took {was['type']}, and takes {now['type']}"
    if was["repeats"] and not now["repeats"]:
        yield "no longer repeats"
    if now["choices"] and (lost := set(was["choices"]) - set(now["choices"])):
        yield f"no longer takes {', '.join(sorted(lost))}"
    if not was["required"] and not now["required"] and was["default"] != now["default"]:
        yield f"had the default {was['default']}, and has {now['default']}"
    if was["variable"] not in (None, now["variable"]):
        yield f"no longer reads {was['variable']}"


def _walk(name, command):
    """An option is listed under each of its spellings, and an argument under its place."""
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each not in arguments]
    parameters = {f"argument {place}": _parameter(each) for place, each in enumerate(arguments, 1)}
    parameters |= {flag: _parameter(each) for each in options for flag in each.opts + each.secondary_opts}
    yield name, parameters
    for word, inner in getattr(command, "commands", {}).items():
        yield from _walk(f"{name} {word}", inner)


def _parameter(parameter):
    kind = parameter.type_descriptor.annotation
    kind = get_args(kind)[0] if get_origin(kind) is list else kind
    choices = [each.value for each in kind] if isinstance(kind, EnumType) else get_args(kind)
    return {
        "name": parameter.name,
        "type": "choice" if choices else kind.__name__,
        "required": parameter.required,
        "is_flag": getattr(parameter, "is_flag", False),
        "repeats": parameter.multiple or parameter.nargs == -1,
        "choices": [str(each) for each in choices],
        "default": str(getattr(parameter.default, "value", parameter.default)),
        "variable": parameter.envvar,
    }
