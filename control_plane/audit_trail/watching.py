"""Following a request to its reply, so that nothing is changed or shown without an entry.

A change is entered before it is made, and given its outcome before the reply leaves. A read is entered
before its first byte leaves. If the entry cannot be written, the request gets 503 and nothing else.
"""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from uuid import UUID, uuid4

import msgspec
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from control_plane.audit_trail.entries import Entry, Target, settle, targets_of, write
from control_plane.audit_trail.recent import Recent
from control_plane.storage.database import Database, Unavailable
from control_plane.web.problems import problem

logger = logging.getLogger(__name__)

_MADE_SOMETHING = (201, 202)


class _Made(msgspec.Struct):
    id: UUID


class _Unrecorded(Exception):
    """Stops a reply whose entry could not be written."""


class Visit:
    """One request. It is passed through untouched until a key's check gives it an entry."""

    __slots__ = ("_database", "_entry", "_held", "_recent", "_send", "fields", "has_replied", "targets")

    def __init__(self, send: Send, recent: Recent) -> None:
        self._send = send
        self._recent = recent
        self._entry: Entry | None = None
        self._held: Message | None = None
        self.has_replied = False
        # What the request itself says may be anything, so these two are kept only if it succeeds.
        self.targets: list[Target] = []
        self.fields: Sequence[str] = ()

    async def follow(self, database: Database, entry: Entry) -> None:
        self._database = database
        if entry.kind == "change":
            await write(database, entry)
        self._entry = entry

    async def note(self, database: Database, entry: Entry) -> None:
        """Write what is new in an entry that may be a repeat, as a poll's or a live page's is."""
        if (news := self._recent.news_in(entry, self.targets)) is not None:
            await write(database, replace(entry, id=uuid4(), targets=[*entry.targets, *news]))
            self._recent.add(entry, news)

    async def send(self, message: Message) -> None:
        if (entry := self._entry) is None:
            await self._send(message)
        elif entry.kind == "read":
            await self._send_read(entry, message)
        elif message["type"] == "http.response.start":
            self._held = message
        elif self._held is not None:
            await self.settle(self._held["status"], message.get("body", b""))
            await self._send(self._held)
            await self._send(message)
        else:
            await self._send(message)

    async def settle(self, status: int, body: bytes = b"") -> None:
        entry, self._entry = self._entry, None
        if entry is None or entry.kind == "read":
            return
        entry.status = status
        entry.outcome = "succeeded" if status < 400 else "refused" if status == 403 else "failed"
        if status < 400:
            entry.targets += self.targets
            entry.fields = self.fields
        if status in _MADE_SOMETHING:
            with suppress(msgspec.DecodeError):
                made = msgspec.json.decode(body, type=_Made)
                entry.targets += targets_of(entry.action.partition(".")[0], [made.id])
        try:
            await settle(self._database, entry)
        except Unavailable:
            logger.warning("audit entry %s is left without its outcome, which was %s", entry.id, status)

    async def _send_read(self, entry: Entry, message: Message) -> None:
        is_start = message["type"] == "http.response.start"
        if is_start:
            entry.status, entry.outcome = message["status"], "succeeded"
        if is_start and message["status"] >= 400:
            self._entry = None
        elif is_start or self.targets:
            try:
                await self.note(self._database, entry)
            except Unavailable:
                raise _Unrecorded from None
            self.targets = []
        self.has_replied = True
        await self._send(message)


_visit: ContextVar[Visit] = ContextVar("visit")


def current_visit() -> Visit:
    return _visit.get()


def concerning(kind: str, ids: Iterable[object]) -> None:
    """Add to the targets of the request in hand, if there is one."""
    if (visit := _visit.get(None)) is not None:
        visit.targets += targets_of(kind, ids)


def changing(fields: Sequence[str]) -> None:
    """Name the fields that the request in hand has changed, in place of those that it sent."""
    current_visit().fields = fields


class Auditing:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._recent = Recent()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        visit = Visit(send, self._recent)
        earlier = _visit.set(visit)
        try:
            await self._app(scope, receive, visit.send)
        except _Unrecorded:
            if visit.has_replied:
                raise Unavailable from None
            await problem(503, "the audit record cannot be written, so nothing is shown")(
                scope, receive, send
            )
        except Exception:
            await visit.settle(500)
            raise
        finally:
            _visit.reset(earlier)
