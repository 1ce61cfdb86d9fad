"""The commands, routes and settings that the product really has."""

import re
from functools import cache

import typer
from fastapi.routing import iter_route_contexts

from control_plane.settings import Settings
from control_plane.web.app import create_app
from sidecar_oracle.cli import app
from tests.manual.pages import ROOT

VARIABLE = re.compile(r"SIDECAR_[A-Z_]*[A-Z]\b")


@cache
def commands():
    """Each command and group by its words, with its flags and whether it is a group."""

    def walk(words, command):
        flags = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
        below = getattr(command, "commands", None)
        yield words, (flags | {"--help"}, below is not None)
        for name, each in (below or {}).items():
            if not each.hidden:
                yield from walk((*words, name), each)

    return dict(walk((), typer.main.get_command(app)))


@cache
def routes():
    """Pairs of a method, or WS, and a path."""
    return {
        (method, route.path or route.route.path)
        for route in iter_route_contexts(create_app(None, None, None).routes)
        for method in getattr(route, "methods", None) or ["WS"]
        if method != "HEAD"
    }


def defaults():
    return {f"SIDECAR_{name.upper()}": field.default for name, field in Settings.model_fields.items()}


@cache
def settings():
    """The deployment's, and those that the command line reads for itself."""
    source = "".join(path.read_text() for path in (ROOT / "sidecar_oracle").rglob("*.py"))
    read = re.findall(r'(?:envvar=|environ\.get\(|environ\[)"(SIDECAR_\w+)"', source)
    return {*defaults(), *read}
