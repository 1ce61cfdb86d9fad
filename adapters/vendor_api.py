"""A vendor's own API, described without I/O: the control plane makes the requests."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar
from urllib.parse import quote

from msgspec import Meta, Struct

from adapters.actions import ApiRequest
from reducer.state import CallState

T = TypeVar("T")

# Yields requests, is sent each decoded reply, and returns what it found. May raise `Malformed`.
Exchange = Generator[ApiRequest, Any, T]


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An agent's `provider_options`. A platform that has some subclasses this."""


class ApiOptions(Options, frozen=True, kw_only=True):
    """`api_url` replaces the vendor's usual address, as for another region."""

    api_url: Annotated[str, Meta(pattern=r"\Ahttps?://", max_length=2000)] | None = None


OptionsT = TypeVar("OptionsT", bound=Options)


class Listing(Struct, frozen=True):
    """One page of finished calls. `next_page` is None on the last."""

    call_ids: list[str]
    next_page: Any = None


class Dial(Struct, frozen=True):
    """A WebSocket on the API's host. `path` may have a query."""

    path: str
    headers: dict[str, str] = {}
    protocols: tuple[str, ...] = ()


class VendorApi(ABC, Generic[OptionsT]):
    """A part that a vendor lacks is left as it is here, and gives None."""

    default_url: ClassVar[str]

    @abstractmethod
    def headers(self, key: str) -> dict[str, str]:
        """How a request shows the API key."""

    def past_calls(self, since: float, page: Any) -> Exchange[Listing] | None:
        """Finished calls that began at or after `since`. `page` is None, then each `next_page`."""
        return None

    def past_call(self, call_id: str) -> Exchange[Any] | None:
        """A record for the adapter's `read_past_call`."""
        return None

    def live_calls(self, options: OptionsT) -> Exchange[list[str]] | None:
        """Calls in progress, where the operator wants them found by polling."""
        return None

    def dial(self, call_id: str, key: str, state: CallState, options: OptionsT) -> Dial | None:
        """The socket to keep open beside a live call. Its frames are parsed on the `dialled` channel."""
        return None

    def after_close(self, code: int | None) -> Literal["ended", "retry", "refused"]:
        """What it means that a dialled socket closed with this code."""
        return "ended" if code == 1000 else "retry"

    def poll(self, call_id: str, state: CallState, options: OptionsT) -> Exchange[Any] | None:
        """Run about once a second during a live call. What it returns is parsed on the `polled` channel."""
        return None


def api_path(template: str, *ids: str) -> str:
    """Fill each `{}` with an id, which may come from a payload and so must stay one segment."""
    return template.format(*(quote(each, safe="") if each.strip(".") else "_" for each in ids))
