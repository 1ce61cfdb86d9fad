"""A proxied call's log. A request is folded in memory and stored behind it, so it waits for no commit."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from uuid import UUID

from adapters.chat_requests import unread
from control_plane.admission.errors import Busy
from control_plane.agents.agent import Agent
from control_plane.directives.assignment import undrawn
from control_plane.limits import TooLarge
from control_plane.log.call_log import Erased
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.observability import metrics
from control_plane.proxy import notes
from control_plane.proxy.reading import Asked
from control_plane.storage.database import Unavailable
from control_plane.supervision import steps
from reducer.decisions import Decision
from reducer.events import WhisperUpdated
from reducer.state import CallState

logger = logging.getLogger(__name__)

SENT = "in the model's request"

# More new items than this are folded on a thread.
_BACKLOG = 40


@dataclass(frozen=True)
class Briefing:
    """Σ with the request in it, and the notes that are due. `is_degraded`: the log failed or was slow."""

    state: CallState
    notes: Sequence[Decision]
    is_degraded: bool


class Recorder:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._backlogs: Counter[UUID] = Counter()

    async def brief(self, asked: Asked, call: CallRef | None) -> Briefing:
        is_degraded = call is not None and not await self._catch_up(asked.agent, call)
        if is_degraded:
            metrics.proxy_fell_back("log")
        state = self._node.log.cached(call.id) if call else None
        dealt = undrawn(asked.agent) if call is None else state.assignment if state else None
        if state is None or state.ended:
            state = CallState()
        change = Change(call or asked.agent.call("unnamed"), state, time.time(), set(), set())
        if not state.seq:
            steps.configure(change, asked.agent, dealt)
        asked.read(change, at_a_glance=True)
        due = [whisper.decision for whisper in notes.due(change.state)]
        return Briefing(change.state, due, is_degraded)

    def store_request(self, asked: Asked, call: CallRef, carried: Sequence[Decision]) -> asyncio.Task[None]:
        subjects = {note.subject for note in carried}

        def build(change: Change) -> None:
            asked.read(change)
            for subject in sorted(subjects):
                whisper = change.state.whispers.get(change.state.subjects.get(subject, ""))
                if whisper is not None and whisper.status not in ("sent", "confirmed"):
                    change.add(WhisperUpdated(whisper_id=whisper.id, status="sent", detail=SENT))

        is_heavy = unread(asked.items, self._node.log.cached(call.id) or CallState()) > _BACKLOG
        task = self.store(asked.agent, call, build, is_heavy=is_heavy)
        if is_heavy:
            self._backlogs[call.id] += 1
            task.add_done_callback(lambda _: self._backlog_done(call))
        return task

    def store(
        self, agent: Agent, call: CallRef, build: Callable[[Change], object], *, is_heavy: bool = False
    ) -> asyncio.Task[None]:
        """In the background. A call's changes are stored in the order in which they are given."""
        return self._node.background.start(self._store(agent, call, build, is_heavy))

    async def _catch_up(self, agent: Agent, call: CallRef) -> bool:
        """Learn what other processes have logged, such as the oracle's whispers. False if that failed."""
        if call.id in self._backlogs:
            return True  # The log is busy with this call's own history.
        try:
            async with asyncio.timeout(agent.definition.proxy.deadline_ms / 1000):
                await self._node.log.state(call.id)
        except (TimeoutError, Unavailable):
            logger.warning("call %s: the log did not answer in time, so the whole history goes", call.id)
            return False
        except Erased:
            pass
        except Exception:
            logger.exception("call %s: the log cannot be read, so the whole history goes", call.id)
            return False
        return True

    def _backlog_done(self, call: CallRef) -> None:
        self._backlogs -= Counter([call.id])

    async def _store(
        self, agent: Agent, call: CallRef, build: Callable[[Change], object], is_heavy: bool
    ) -> None:
        # Our own conversations log their tools and their end past the intake, and speech must keep its place.
        is_ours = agent.adapter.capabilities.runs_conversation
        try:
            with nullcontext() if is_ours else await self._node.intake.admit(agent, call):
                await self._node.supervisor.apply(agent, call, build, is_heavy=is_heavy)
        except Busy:
            pass  # The intake has left a gap in the log.
        except (TooLarge, Unavailable) as error:
            logger.warning("call %s: a model's request or reply was not stored: %s", call.id, error)
            self._node.supervisor.note_gap(call)
        except Exception:
            self._node.supervisor.note_gap(call)
            raise
