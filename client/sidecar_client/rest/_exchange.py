"""What the two clients share: making a request, reading its reply, and deciding whether to ask again."""

import math
import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import mkstemp
from typing import IO, Any
from urllib.parse import quote

import httpx

Moment = datetime | str

_LONGEST_PAUSE_SECONDS = 30.0
_REPEATABLE = ("GET", "HEAD", "PUT", "DELETE")
_FOR_SENDING = ("auth", "follow_redirects")


class ApiError(Exception):
    """`status` is None where the server gave no answer. `problem` is its RFC 9457 document.

    `retry_after` is the number of seconds after which the server asked to be tried again, if it did.
    """

    def __init__(
        self,
        status: int | None,
        detail: str,
        problem: dict[str, Any] | None = None,
        *,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(detail if status is None else f"HTTP {status}: {detail}")
        self.status = status
        self.detail = detail
        self.problem = problem or {}
        self.retry_after = retry_after


def authorisation(api_key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {api_key.strip()}"}


def route(*parts: str) -> str:
    return "/".join(["/v1", *(quote(str(part), safe="") for part in parts)])


def given(**fields: Any) -> dict[str, Any]:
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in fields.items()
        if value is not None
    }


def split(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Into those that `httpx` takes when it builds a request, and when it sends one."""
    building = {name: value for name, value in options.items() if name not in _FOR_SENDING}
    return building, {name: options[name] for name in _FOR_SENDING if name in options}


def pause_before_retry(response: httpx.Response, options: dict[str, Any]) -> float | None:
    """None unless a retry is asked for and safe. After a 429 nothing was done. A 503 leaves that open."""
    request, seconds = response.request, _retry_after(response)
    is_repeatable = request.method in _REPEATABLE or "Idempotency-Key" in request.headers
    is_safe = response.status_code == 429 or (response.status_code == 503 and is_repeatable)
    is_spent = "files" in options or not isinstance(options.get("content") or "", bytes | str)
    if not is_safe or is_spent or seconds is None or seconds > _LONGEST_PAUSE_SECONDS:
        return None
    # Clients that were turned away together should not all come back together.
    return seconds * random.uniform(1, 1.25)


@contextmanager
def answered() -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        raise ApiError(None, f"no answer from the server: {str(error) or type(error).__name__}") from error


def body_of(response: httpx.Response) -> Any:
    status, retry_after = response.status_code, _retry_after(response)
    try:
        body = response.json() if response.content else None
    except ValueError:
        detail = "the reply is not JSON; is this a Sidecar server?"
        raise ApiError(status, detail, retry_after=retry_after) from None
    if response.is_success:
        return body
    problem = body if isinstance(body, dict) else {}
    detail = str(problem.get("detail") or response.reason_phrase)
    raise ApiError(status, detail, problem, retry_after=retry_after)


def expect_zip(response: httpx.Response) -> None:
    if not response.is_success:
        body_of(response)
    if response.headers.get("Content-Type") != "application/zip":
        raise ApiError(response.status_code, "the reply is not a zip; is this a Sidecar server?")


@contextmanager
def written_whole(file: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Only its owner can read it."""
    path = Path(file)
    descriptor, draft = mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as output:
            yield output
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _retry_after(response: httpx.Response) -> float | None:
    try:
        seconds = float(response.headers.get("Retry-After", ""))
    except ValueError:
        return None
    return seconds if 0 <= seconds < math.inf else None
