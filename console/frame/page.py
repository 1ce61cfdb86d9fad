"""Turning a template into a page for one viewer."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from datetime import UTC, tzinfo
from functools import partial
from typing import Annotated, Any
from urllib.parse import quote, urlencode
from zoneinfo import ZoneInfo

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from agent_factory.tools.diary import zone_names
from console.frame import formats, words
from console.frame.assets import asset
from console.frame.session import csrf_token
from control_plane.accounts.keys import KeyHolder
from control_plane.accounts.route_rules import rule_of_request
from control_plane.accounts.scopes import shortfall
from control_plane.web.dependencies import VOUCHED_FOR

_ZONE_COOKIE = "sidecar_zone"

# Imported macros see no `page`.
_viewer: ContextVar[KeyHolder | None] = ContextVar("viewer")


def _why_not(request: str) -> str | None:
    """Why the viewer's key may not make this request, given as a method and a path."""
    holder = _viewer.get()
    if holder is None or holder.may("admin") or (rule := rule_of_request(request)) is None:
        return None
    return None if holder.may(rule.scope) else shortfall(holder.scope, rule.scope)


_templates = Environment(
    loader=PackageLoader("console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= formats.FILTERS | words.FILTERS
_templates.globals |= {"asset": asset, "anchor": formats.anchor, "why_not": _why_not, "LABELS": words.LABELS}

# Live calls share this process. Off their loop, and one page at a time, rendering cannot crowd them out.
_renderer = ThreadPoolExecutor(1, thread_name_prefix="console")


class Page:
    """Templates know it as `page`."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.holder: KeyHolder | None = request.scope.get(VOUCHED_FOR)
        self.is_demo: bool = request.app.state.is_demo
        self.csrf_token = csrf_token(request)
        named = request.cookies.get(_ZONE_COOKIE)
        self.zone: tzinfo = ZoneInfo(named) if named and named in zone_names() else UTC

    async def show(self, template: str, /, **values: Any) -> HTMLResponse:
        return HTMLResponse(await self.render(template, **values))

    async def render(self, template: str, /, **values: Any) -> str:
        job = partial(self._render, template, values)
        return await asyncio.get_running_loop().run_in_executor(_renderer, job)

    def url(self, path: str | None = None, /, **changes: object) -> str:
        """This page's address, or `path`, with this page's query changed. None drops a parameter."""
        query = {**self.request.query_params, **changes}
        encoded = urlencode({name: value for name, value in query.items() if value not in (None, "")})
        return (path or quote(self.request.scope["path"])) + (f"?{encoded}" if encoded else "")

    def _render(self, template: str, values: dict[str, Any]) -> str:
        _viewer.set(self.holder)
        return _templates.get_template(template).render(values, page=self)


async def _page(request: Request) -> Page:
    return Page(request)


PageDep = Annotated[Page, Depends(_page)]
