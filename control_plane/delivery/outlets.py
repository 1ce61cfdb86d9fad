"""Where this node can put a frame for a call right now."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from control_plane.log.ref import CallRef


@dataclass(frozen=True, eq=False)
class Outlet:
    """`send` takes a whisper's id and its native frame. A webhook's reply is an outlet, but no socket."""

    call: CallRef
    channel: str
    send: Callable[[str, Any], Awaitable[None]]
    is_socket: bool = True


class Outlets:
    def __init__(self) -> None:
        self._open: dict[UUID, list[Outlet]] = {}

    def held(self, call_id: UUID) -> CallRef | None:
        """The call, if a socket of its own is open on this node."""
        return next((outlet.call for outlet in self._open.get(call_id, ()) if outlet.is_socket), None)

    @contextmanager
    def opened(self, outlet: Outlet) -> Iterator[None]:
        outlets = self._open.setdefault(outlet.call.id, [])
        outlets.append(outlet)
        try:
            yield
        finally:
            outlets.remove(outlet)
            if not outlets:
                del self._open[outlet.call.id]

    def best(self, call_id: UUID, channel: str) -> Outlet | None:
        """The newest socket, since an older one may be dead without our knowing."""
        fitting = [outlet for outlet in reversed(self._open.get(call_id, ())) if outlet.channel == channel]
        return max(fitting, key=lambda outlet: outlet.is_socket, default=None)
