"""The one check of a key's scope, which is also where a request enters the audit record."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any
from uuid import UUID

from fastapi import FastAPI, Request
from fastapi.routing import RouteContext, iter_route_contexts
from starlette.requests import HTTPConnection

from control_plane.accounts.keys import KeyHolder
from control_plane.accounts.route_rules import RULES, UNLISTED
from control_plane.accounts.scopes import covers, shortfall
from control_plane.audit_trail.entries import Entry, Target, Via
from control_plane.audit_trail.watching import current_visit
from control_plane.storage.database import Database
from control_plane.web.problems import Problem

# Any other part of a path, such as a phone number, stays out of the record.
_NAMING_PARAMETERS = {"finding_id": "finding", "version": "version", "action": "step", "use": "token"}
_TARGET_TYPES = {"run_id": "test_run", "step_id": "optimizer_step", "list_id": "campaign"}
_FIELD_NAME = re.compile(r"[a-z_]{1,40}")


async def permit(connection: HTTPConnection, database: Database, holder: KeyHolder, via: Via) -> None:
    """Raises 403 if the key's scope falls short, and `Unavailable` if a change cannot be recorded."""
    method = connection.scope.get("method", "WS")
    matched = next(
        route
        for route in _routes_by_endpoint(connection.app)[connection.scope["endpoint"]]
        if route.path_regex.match(connection.scope["path"]) and method in (route.methods or ("WS",))
    )
    route, visit = f"{method} {matched.path}", current_visit()
    scope, kind, action = RULES.get(route, UNLISTED)
    entry = Entry(holder.actor(via), kind or "read", action, route, list(_ids_in(connection)))
    if not covers(holder.scope, scope):
        entry.outcome, entry.status = "refused", 403
        await visit.note(database, entry)
        raise Problem(403, shortfall(holder.scope, scope))
    if kind == "change":
        given = connection.path_params
        visit.targets += [
            Target(noun, given[name]) for name, noun in _NAMING_PARAMETERS.items() if name in given
        ]
        if isinstance(connection, Request) and matched.body_field is not None:
            visit.fields = await _fields_sent(connection)
    if kind is not None:
        await visit.follow(database, entry)


@cache
def _routes_by_endpoint(app: FastAPI) -> dict[Any, list[RouteContext]]:
    """A request's own route lacks the prefixes that it was included under."""
    routes = defaultdict(list)
    for route in iter_route_contexts(app.routes):
        routes[route.endpoint].append(route)
    return routes


def _ids_in(connection: HTTPConnection) -> Iterator[Target]:
    filters = {name: connection.query_params.get(name, "") for name in ("agent", "call")}
    for name, value in (filters | connection.path_params).items():
        try:
            found = UUID(value)
        except ValueError:
            continue
        if name in filters or name.endswith("_id"):
            yield Target(_TARGET_TYPES.get(name, name.removesuffix("_id")), str(found))


async def _fields_sent(request: Request) -> list[str]:
    body = await request.json() if await request.body() else None
    return sorted(filter(_FIELD_NAME.fullmatch, body)) if isinstance(body, dict) else []
