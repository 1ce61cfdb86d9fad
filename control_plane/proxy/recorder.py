"""A proxied call's log. A request waits for it only a moment, and gets its notes even if it is down."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import UUID

from adapters.chat_requests import unread
from control_plane.agents.agent import Agent
from control_plane.limits import TooLarge
from control_plane.log.call_log import Erased
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.proxy import notes
from control_plane.proxy.reading import Asked
from control_plane.storage.database import Unavailable
from reducer.decisions import Decision
from reducer.events import WhisperUpdated
from reducer.state import CallState

logger = logging.getLogger(__name__)

SENT = "in the model's request"

# More new items than this are stored behind the request, not ahead of it.
_LONGEST_AWAITED = 40
_MOST_IN_HAND = 5000


@dataclass(frozen=True)
class Briefing:
    """What a request goes on. `is_degraded` says that the log failed or was slow."""

    state: CallState | None = None
    notes: Sequence[Decision] = ()
    is_degraded: bool = False
    # To be called once the request is ready to go.
    store_backlog: Callable[[], object] = lambda: None


@dataclass
class _Intake:
    """Stores a request, and logs as sent the notes that it carries: its own choice, until `is_gone`."""

    asked: Asked
    briefing: Briefing | None = None
    is_started: bool = False
    is_gone: bool = False

    def __call__(self, change: Change) -> None:
        self.asked.read(change)
        due = notes.due(change.state)
        if not self.is_gone:
            self.briefing = Briefing(change.state, [whisper.decision for whisper in due])
        carried = {note.subject for note in self.briefing.notes} if self.briefing else set()
        for whisper in due:
            if whisper.decision.subject in carried and whisper.status not in ("sent", "confirmed"):
                change.add(WhisperUpdated(whisper_id=whisper.id, status="sent", detail=SENT))

    def leave_with(self, briefing: Briefing) -> Briefing:
        self.briefing, self.is_gone = briefing, True
        return briefing


class Recorder:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._backlogs: Counter[UUID] = Counter()

    async def brief(self, asked: Asked, call: CallRef | None) -> Briefing:
        if call is None:
            return self._glance(asked, None)
        intake = _Intake(asked)
        try:
            async with asyncio.timeout(asked.agent.definition.proxy.deadline_ms / 1000):
                if await self._has_backlog(asked, call):
                    briefing = intake.leave_with(self._glance(asked, call))
                    return Briefing(
                        briefing.state, briefing.notes, False, lambda: self._catch_up(intake, call)
                    )
                is_stored = await asyncio.shield(self._start(intake, call))
        except Erased:
            return self._glance(asked, None)
        except (TimeoutError, Unavailable):
            is_stored = False
            if not intake.is_started:
                self._catch_up(intake, call)
        known = intake.briefing
        if known is None or known.state is None or known.state.ended:
            intake.leave_with(Briefing())
            known = self._glance(asked, call)
        return intake.leave_with(Briefing(known.state, known.notes, is_degraded=not is_stored))

    def note(self, agent: Agent, call: CallRef, build: Callable[[Change], object]) -> asyncio.Task[bool]:
        """Store something in the background. The task says whether it was stored."""
        return self._node.background.start(self._store(agent, call, build))

    async def _has_backlog(self, asked: Asked, call: CallRef) -> bool:
        if call.id in self._backlogs:
            return True
        state = self._node.log.cached(call.id)
        if state is None or unread(asked.items, state) > _LONGEST_AWAITED:
            state = await self._node.log.state(call.id)
        return unread(asked.items, state) > _LONGEST_AWAITED

    def _start(self, intake: _Intake, call: CallRef, *, is_heavy: bool = False) -> asyncio.Task[bool]:
        intake.is_started = True
        return self._node.background.start(self._store(intake.asked.agent, call, intake, is_heavy=is_heavy))

    def _catch_up(self, intake: _Intake, call: CallRef) -> None:
        if unread(intake.asked.items, self._node.log.cached(call.id) or CallState()) <= _LONGEST_AWAITED:
            self._start(intake, call)
            return
        self._backlogs[call.id] += 1
        self._start(intake, call, is_heavy=True).add_done_callback(lambda _: self._caught_up(call))

    def _caught_up(self, call: CallRef) -> None:
        self._backlogs -= Counter([call.id])

    async def _store(
        self, agent: Agent, call: CallRef, build: Callable[[Change], object], *, is_heavy: bool = False
    ) -> bool:
        try:
            if len(self._node.background) > _MOST_IN_HAND:
                raise TooLarge("too many messages are waiting for the database")
            await self._node.supervisor.apply(agent, call, build, is_heavy=is_heavy)
        except (TooLarge, Unavailable) as error:
            logger.warning("call %s: a model's request or reply was not stored: %s", call.id, error)
        except Exception:
            logger.exception("call %s: a model's request or reply was not stored", call.id)
        else:
            return True
        self._node.supervisor.note_gap(call)
        return False

    def _glance(self, asked: Asked, call: CallRef | None) -> Briefing:
        """Fold the request in memory, onto whatever this node knows of the call."""
        state = self._node.log.cached(call.id) if call else None
        if state is None or state.ended:
            state = CallState()
        change = Change(call or asked.agent.call("unnamed"), state, time.time(), set(), set())
        asked.read(change, at_a_glance=True)
        return Briefing(change.state, [whisper.decision for whisper in notes.due(change.state)])
