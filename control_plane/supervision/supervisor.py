"""The one path that every input takes: parse, redact, fold, react, commit, deliver."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from adapters.base import Malformed, Message
from control_plane.admission.losses import may_hold_a_result
from control_plane.agents.agent import Agent
from control_plane.agents.store import AgentStore
from control_plane.delivery.courier import Courier
from control_plane.limits import TooLarge
from control_plane.log.call_log import CallLog, Erased
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.observability import context
from control_plane.storage.database import Unavailable
from control_plane.storage.vault import Vault
from control_plane.supervision import steps
from reducer.events import CallEnded, Event, LogGap, Tick, Unrecognised
from reducer.fold.floor import next_tick
from reducer.state import CallState

HEAVY_BYTES = 48 * 2**10
_MOST_GAPS = 10_000  # For each account, so that one's flood cannot crowd out another's.
_LATEST_TICK_SECONDS = 5.0


@dataclass(frozen=True)
class Receipt:
    """The input is stored. `deliveries` are the whispers now on their way; `state` is None once erased."""

    state: CallState | None = None
    deliveries: Sequence[asyncio.Task[None]] = ()

    async def delivered(self, patience: float) -> None:
        if self.deliveries and patience > 0:
            await asyncio.wait(self.deliveries, timeout=patience)


class Supervisor:
    def __init__(self, log: CallLog, courier: Courier, agents: AgentStore, vault: Vault) -> None:
        self._log = log
        self._courier = courier
        self._agents = agents
        self._vault = vault
        self._gaps: dict[UUID, set[CallRef]] = {}
        self._refusals: dict[CallRef, None] = {}

    async def receive(
        self,
        agent: Agent,
        call: CallRef,
        message: Message,
        *,
        input_key: str | None = None,
        size: int = 0,
        is_resent_if_lost: bool = False,
    ) -> Receipt:
        """Store one message. `input_key` is the sender's own id for it, where it gives one.

        `size` is its length in bytes.
        """
        parsed: list[Event] = []

        def build(change: Change) -> None:
            parsed.clear()
            if input_key is None or change.is_new_input(input_key):
                parsed.extend(steps.receive(change, agent, message, self._vault))

        apply = self.apply if is_resent_if_lost else self.apply_input
        try:
            receipt = await apply(agent, call, build, is_heavy=size > HEAVY_BYTES)
        except (Malformed, TooLarge):
            self._note_refusal(call, message)
            raise
        await self._count_unrecognised(agent, parsed)
        return receipt

    async def receive_unattached(self, agent: Agent, message: Message) -> None:
        """A message that names no call. It is accepted only if it says nothing about one."""
        parsed = agent.adapter.parse(message, CallState())
        if not all(isinstance(event, Unrecognised) for event in parsed):
            raise Malformed("the message has no call id")
        await self._count_unrecognised(agent, parsed)

    async def record(self, agent: Agent, call: CallRef, events: Sequence[Event]) -> Receipt:
        """Store events that came by no adapter."""
        return await self.apply_input(
            agent, call, lambda change: steps.record(change, agent, events, self._vault)
        )

    async def end(self, agent: Agent, call: CallRef, reason: str) -> None:
        def build(change: Change) -> None:
            if change.state.seq and not change.state.ended:
                steps.record(change, agent, [CallEnded(reason=reason)], self._vault)

        # All of the call may have gone to other nodes since this one looked.
        await self.apply(agent, call, build, at_least=1)

    async def tick(self, agent: Agent, call: CallRef, last_seq: int) -> None:
        def build(change: Change) -> None:
            due = next_tick(change.state)
            if due is None or due > change.now:
                return
            change.add(Tick())
            # After an outage, the silence was ours and the missing evidence may have been sent.
            if change.now - due < _LATEST_TICK_SECONDS:
                steps.respond(change, agent, change.events[-1:])

        await self.apply(agent, call, build, at_least=last_seq)

    async def apply(
        self,
        agent: Agent,
        call: CallRef,
        build: Callable[[Change], object],
        *,
        at_least: int = 0,
        is_heavy: bool = False,
    ) -> Receipt:
        """Commit a change and send the whispers that are waiting after it."""
        context.about(call)
        had_gap = bool(self._gaps) and call in self._gaps.get(call.account_id, ())
        had_refusal = bool(self._refusals) and call in self._refusals

        def build_after_gap(change: Change) -> None:
            if had_gap:
                steps.configure(change, agent)
                change.add(LogGap())
            elif had_refusal and change.state.seq and not change.state.ended:
                change.add(LogGap(refused=True))
            build(change)
            self._courier.claim_with(agent, change)

        try:
            change = await self._log.append(call, build_after_gap, at_least=at_least, is_heavy=is_heavy)
        except Erased:
            self._close_gap(call)
            return Receipt()
        if had_gap:
            self._close_gap(call)
        if had_refusal:
            self._refusals.pop(call, None)
        return Receipt(change.state, self._courier.dispatch(agent, call, change.state, change.claim))

    def note_gap(self, call: CallRef) -> None:
        """Some input of this call is lost. The log is told as soon as it can be."""
        if len(gaps := self._gaps.setdefault(call.account_id, set())) < _MOST_GAPS:
            gaps.add(call)

    def _close_gap(self, call: CallRef) -> None:
        gaps = self._gaps.get(call.account_id, set())
        gaps.discard(call)
        if not gaps:
            self._gaps.pop(call.account_id, None)

    def _note_refusal(self, call: CallRef, message: Message) -> None:
        """It may have held the result that backs the next claim. The log is told with the next change."""
        if may_hold_a_result(message):
            self._refusals[call] = None
            if len(self._refusals) > _MOST_GAPS:
                del self._refusals[next(iter(self._refusals))]

    def calls_with_gaps(self) -> list[CallRef]:
        return [call for gaps in self._gaps.values() for call in gaps]

    async def apply_input(
        self, agent: Agent, call: CallRef, build: Callable[[Change], object], *, is_heavy: bool = False
    ) -> Receipt:
        """As `apply`, for input that leaves a gap in the log if it cannot be stored."""
        try:
            return await self.apply(agent, call, build, is_heavy=is_heavy)
        except (Malformed, TooLarge):
            raise
        except BaseException:
            self.note_gap(call)
            raise

    async def _count_unrecognised(self, agent: Agent, events: Sequence[Event]) -> None:
        names = [steps.countable_name(event) for event in events if isinstance(event, Unrecognised)]
        with suppress(Unavailable):
            for name in names[:10]:
                await self._agents.count_unrecognised(agent.id, name)
