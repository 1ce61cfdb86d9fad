"""What a decision compiles to."""

from typing import Any, Literal

from msgspec import Struct


class ControlPost(Struct, frozen=True, tag=True):
    """JSON to post to the control address that the call's own messages offered."""

    body: Any
    headers: dict[str, str] = {}


class ApiRequest(Struct, frozen=True, tag=True):
    """A request to the vendor's REST API, under the agent's `provider_api_key`. See `api_path`."""

    method: Literal["GET", "POST", "PATCH"]
    path: str
    body: Any = None
    query: dict[str, str | list[str]] = {}


class Frame(Struct, frozen=True, tag=True):
    """A native frame for the call's socket of that kind, and any that must go right after it.

    `was_held` says that the platform takes frames only at certain moments, as for `Wait.is_routine`.
    """

    message: Any
    channel: Literal["stream", "dialled", "accepted"] = "stream"
    followed_by: tuple[Any, ...] = ()
    was_held: bool = False


class Pull(Struct, frozen=True, tag=True):
    """The platform takes no push. The note is handed over when it next asks."""


class Wait(Struct, frozen=True, tag=True):
    """The platform could carry this, but not now. It is compiled again after each event until it expires.

    A routine wait, as for the end of a turn, lets a whisper last as long as one that is pulled.
    """

    cause: str
    is_routine: bool = False


Action = ControlPost | ApiRequest | Frame | Pull | Wait
