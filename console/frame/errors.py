"""The API's problem documents, shown as pages. A script's request gets the document itself."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote, urlencode

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from console.frame import gateway, sign_in
from console.frame.page import Page
from console.frame.session import CSRF_HEADER
from control_plane.web import problems

Handler = Callable[[Request, Any], Awaitable[Response]]


def install(app: FastAPI) -> None:
    problems.install(app)
    handlers: dict[Any, Any] = app.exception_handlers
    for kind, handler in handlers.items():
        handlers[kind] = _as_page(handler)


def _as_page(handler: Handler) -> Handler:
    async def handle(request: Request, error: Exception) -> Response:
        document = await handler(request, error)
        if _is_from_script(request):
            return document
        if document.status_code == 401:
            wanted = quote(request.scope["path"]) + (f"?{request.url.query}" if request.url.query else "")
            return RedirectResponse(f"{sign_in.PATH}?{urlencode({'next': wanted})}", 303)
        response = await Page(request).show("frame/error.html", problem=msgspec.json.decode(document.body))
        response.status_code = document.status_code
        if wait := document.headers.get("Retry-After"):
            response.headers["Retry-After"] = wait
        return response

    return handle


def _is_from_script(request: Request) -> bool:
    return (
        request.scope["path"].startswith(gateway.PREFIX)
        or request.scope["type"] == "websocket"
        or CSRF_HEADER in request.headers
        or request.headers.get("accept") == "text/event-stream"
    )
