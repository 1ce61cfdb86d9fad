"""The two shapes of work. Either may run twice, and must do no harm if it does.

A live kind serves calls in progress, and runs in a process that slow work cannot crowd. A kind that may
take long in the other process says how many may run `at_once` there.
"""

from collections.abc import Awaitable, Callable
from typing import NamedTuple
from uuid import UUID

from control_plane.node import Node
from control_plane.work.leases import Lease


class Job(NamedTuple):
    """Work on one call, asked for by a change to its log. It may return the seconds until its next try."""

    run: Callable[[Node, Lease], Awaitable[float | None]]
    lease_seconds: float
    is_live: bool = False
    at_once: int | None = None


class Errand(NamedTuple):
    """Work on anything else. `run` is given the subject's id and which attempt this is, from 1.

    It returns the seconds until its next attempt, or None when it is done. Its lease lasts while it runs.
    """

    run: Callable[[Node, UUID, int], Awaitable[float | None]]
    is_live: bool = False
    at_once: int | None = None
