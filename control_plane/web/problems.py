"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from adapters.base import Malformed, Unauthentic
from control_plane.admission.errors import Busy, Shed
from control_plane.limits import TooLarge
from control_plane.log.call_log import Erased
from control_plane.refusals.noting import note_refusal
from control_plane.storage.database import Unavailable

MOST_ERRORS = 20

_STATUS_OF: dict[type[Exception], int] = {Malformed: 400, Unauthentic: 401, TooLarge: 413, Unavailable: 503}


class Problem(HTTPException):
    def __init__(self, status: int, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(status, detail, headers)


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, **members: Any) -> Response:
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    body = msgspec.json.encode(document | members)
    retry = {"Retry-After": "1"} if status in (429, 503) else {}
    return Response(body, status, {**retry, **(headers or {})}, media_type="application/problem+json")


def refusal(error: Busy) -> Response:
    members = {"shed": True} if isinstance(error, Shed) else {}
    return problem(error.status, str(error), {"Retry-After": str(error.retry_after)}, **members)


def status_of(error: Exception) -> int:
    return next((status for kind, status in _STATUS_OF.items() if isinstance(error, kind)), 500)


def field_errors(errors: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    """The value that was sent is left out, since it may be a secret."""
    return [
        {
            "field": ".".join(
                str(part)[:80] for part in error["loc"] if part not in ("body", "query", "path")
            ),
            "message": error["msg"].removeprefix("Value error, "),
        }
        for error in errors[:MOST_ERRORS]
    ]


def install(app: FastAPI) -> None:
    async def known(request: Request, error: Exception) -> Response:
        note_refusal(request, error)
        return problem(status_of(error), str(error))

    for kind in _STATUS_OF:
        app.add_exception_handler(kind, known)

    @app.exception_handler(HTTPException)
    async def stated(request: Request, error: HTTPException) -> Response:
        note_refusal(request, error)
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(Busy)
    async def busy(request: Request, error: Busy) -> Response:
        note_refusal(request, error)
        return refusal(error)

    @app.exception_handler(Erased)
    async def erased(request: Request, error: Erased) -> Response:
        return problem(404, "there is no such call")

    @app.exception_handler(ClientDisconnect)
    async def gone(request: Request, error: ClientDisconnect) -> Response:
        note_refusal(request, error)
        return problem(400, "the connection closed before the body was complete")

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if any(each["loc"][:1] == ("path",) for each in error.errors()):
            return problem(404, "there is nothing with that id")
        errors = field_errors(error.errors())
        detail = "; ".join(": ".join(filter(None, each.values())) for each in errors)
        return problem(422, detail, errors=errors)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return problem(500, "an internal error occurred; the server's log has the details")
