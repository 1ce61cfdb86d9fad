"""The least scope that may use each route, and how the route enters the audit record: route_rules.toml."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from control_plane.accounts.scopes import SCOPES, KeyScope
from control_plane.audit_trail.entries import Kind


class Rule(NamedTuple):
    """With no `kind`, only a refusal is recorded."""

    scope: KeyScope
    kind: Kind | None
    action: str


UNLISTED = Rule("admin", "change", "route.unlisted")

_TABLE = tomllib.loads(files(__package__).joinpath("route_rules.toml").read_text())

RULES = {
    route: Rule(scope, None if kind == "plain" else kind, action)
    for scope in SCOPES
    for kind, actions in _TABLE[scope].items()
    for route, action in actions.items()
}

_PATTERNS = {re.sub(r"\{.*?\}", "[^/]+", route): rule for route, rule in RULES.items()}


@lru_cache(maxsize=1000)
def rule_of_request(request: str) -> Rule | None:
    """For a method and a path that has its ids filled in."""
    wanted = request.partition("?")[0]
    return next((rule for pattern, rule in _PATTERNS.items() if re.fullmatch(pattern, wanted)), None)
