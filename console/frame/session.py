"""The session's cookie, and the checks that a request comes from one of our own pages."""

import hmac
from urllib.parse import urlsplit

from fastapi import Response
from starlette.requests import HTTPConnection

from control_plane.accounts.keys import KeyHolder
from control_plane.accounts.sessions import SESSION_LIFETIME, Sessions
from control_plane.admission.door import SESSION_COOKIE
from control_plane.web.dependencies import VOUCHED_FOR, node_of
from control_plane.web.problems import Problem

CSRF_HEADER = "X-CSRF-Token"

_PATH = "/console"


def session_of(request: HTTPConnection) -> str:
    return request.cookies.get(SESSION_COOKIE, "")


def csrf_token(request: HTTPConnection) -> str:
    return hmac.digest(session_of(request).encode(), b"csrf", "sha256").hex()


async def holder_of(request: HTTPConnection) -> KeyHolder | None:
    session = session_of(request)
    return await Sessions(node_of(request).database).holder_of(session) if session else None


async def signed_in(request: HTTPConnection) -> None:
    """From here on, the API's own dependencies take the request for one that carries the session's key."""
    if (holder := await holder_of(request)) is None:
        raise Problem(401, "your session has ended, so sign in again")
    if request.scope.get("method") not in ("GET", "HEAD"):
        refuse_other_sites(request)
        if not hmac.compare_digest(_token_sent(request).encode(), csrf_token(request).encode()):
            raise Problem(403, "this page is from another session, so reload it and try again")
    request.scope[VOUCHED_FOR] = holder


def refuse_other_sites(request: HTTPConnection) -> None:
    """Browsers send Sec-Fetch-Site only to https and loopback addresses. Elsewhere the origin has to do."""
    if site := request.headers.get("sec-fetch-site"):
        is_ours = site in ("same-origin", "none")
    elif origin := request.headers.get("origin"):
        is_ours = origin.partition("://")[2] in (request.headers.get("host"), _public(request)[1])
    else:
        is_ours = True
    if not is_ours:
        raise Problem(403, "this request came from another site")


def keep_session(request: HTTPConnection, response: Response, session: str) -> None:
    # TLS usually ends at a proxy, so the request's own scheme says little.
    is_secure = (
        _public(request) == ("https", request.headers.get("host"))
        or request.headers.get("origin", "").startswith("https://")
        or request.headers.get("x-forwarded-proto", request.scope["scheme"]) == "https"
    )
    lifetime = int(SESSION_LIFETIME.total_seconds())
    response.set_cookie(SESSION_COOKIE, session, lifetime, path=_PATH, secure=is_secure, httponly=True)


def drop_session(response: Response) -> None:
    response.delete_cookie(SESSION_COOKIE, _PATH)


def _public(request: HTTPConnection) -> tuple[str, str]:
    return urlsplit(node_of(request).public_url)[:2]


def _token_sent(request: HTTPConnection) -> str:
    if request.scope["type"] == "websocket":
        # A page cannot set a header on a socket.
        return request.query_params.get("csrf_token", "")
    return request.headers.get(CSRF_HEADER, "")
