"""/console/api/v1: the API itself, for a session. The cookie opens nothing under /v1."""

from fastapi import APIRouter, Response, WebSocket
from starlette.types import Receive, Scope, Send

from control_plane.web.dependencies import VOUCHED_FOR

router = APIRouter()

PREFIX = "/console/api"

_ROUTES = PREFIX + "/v1/{route:path}"
_CARRIED = ("type", "asgi", "method", "scheme", "query_string", "headers", "client", "server", VOUCHED_FOR)


async def _pass_on(scope: Scope, receive: Receive, send: Send) -> None:
    carried = {name: value for name, value in scope.items() if name in _CARRIED}
    await scope["app"].state.api(carried | {"path": scope["path"].removeprefix(PREFIX)}, receive, send)


class _AnswerOfTheApi(Response):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await _pass_on(scope, receive, send)


@router.api_route(_ROUTES, methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
async def pass_request_on() -> Response:
    return _AnswerOfTheApi()


@router.websocket(_ROUTES)
async def pass_socket_on(socket: WebSocket) -> None:
    await _pass_on(socket.scope, socket.receive, socket.send)
