"""Takes each waiting whisper to its end: sent, failed or expired. Every step is an event."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from adapters.actions import ApiRequest, ControlPost, Frame, Pull, Wait
from control_plane.agents.agent import Agent
from control_plane.agents.directory import Directory
from control_plane.background import Background
from control_plane.delivery import sending
from control_plane.delivery.handover import lifetime
from control_plane.delivery.native import native_form
from control_plane.delivery.outbox import Outbox, Overdue
from control_plane.delivery.outlets import Outlets
from control_plane.delivery.sending import Outcome
from control_plane.directives.assignment import withholding
from control_plane.log.call_log import CallLog, Erased
from control_plane.log.change import Change, Claim
from control_plane.log.commit_statement import WHISPER_CHANNEL
from control_plane.log.ref import CallRef
from control_plane.observability import context
from control_plane.observability.traces import span
from control_plane.outbound import Outbound
from control_plane.storage.database import Database, Unavailable
from control_plane.storage.vault import Vault
from reducer.events import WhisperUpdated
from reducer.reflexes import still_applies
from reducer.state import CallState, Whisper

_PAUSES_BETWEEN_TRIES = (0.05, 0.2, 0.8)
# How long a whisper waits for the one before it, which may be stuck.
_KEEP_ORDER_SECONDS = 1.0
_CLAIM_SECONDS = (len(_PAUSES_BETWEEN_TRIES) + 1) * sending.ATTEMPT_SECONDS + 3
_RECORD_AGAIN_SECONDS = 0.5
_ABANDONED = Outcome("failed", "its sender stopped before recording the outcome, so it is not sent again")

Plan = ControlPost | ApiRequest | Frame | Outcome


class Courier:
    def __init__(
        self,
        database: Database,
        log: CallLog,
        directory: Directory,
        outbound: Outbound,
        vault: Vault,
        background: Background,
    ) -> None:
        self.outlets = Outlets()
        self._database = database
        self._outbox = Outbox(database)
        self._log = log
        self._directory = directory
        self._outbound = outbound
        self._vault = vault
        self._background = background
        self._under_way: dict[UUID, dict[str, asyncio.Task[None]]] = {}

    def claim_with(self, agent: Agent, change: Change) -> None:
        """Have a whisper that can leave at once claimed as it is issued, to wait for the disk only once."""
        if change.state.waiting and not change.before.waiting:
            first = change.state.waiting[0]
            if not isinstance(self._plan(agent, change.call, change.state, first), Wait):
                change.claim = Claim(first, _CLAIM_SECONDS)

    def dispatch(
        self, agent: Agent, call: CallRef, state: CallState, claim: Claim | None = None
    ) -> list[asyncio.Task[None]]:
        """Start on every waiting whisper that this node holds a claim to, or can do something about."""
        started = []
        for whisper_id in state.waiting:
            earlier = self._under_way.get(call.id, {})
            if claim and claim.whisper_id == whisper_id:
                delivery = self._deliver(agent, call, whisper_id, [], claimed_at=state.seq)
            elif whisper_id in earlier or isinstance(self._plan(agent, call, state, whisper_id), Wait):
                continue
            else:
                delivery = self._deliver(agent, call, whisper_id, [*earlier.values()])
            task = self._background.start(delivery)
            self._under_way[call.id] = earlier | {whisper_id: task}
            started.append(task)
        return started

    def handed_over(self, call: CallRef, whispers: Sequence[Whisper], how: str) -> None:
        """Log whispers that went out in the reply to a request."""
        for whisper in whispers:
            self._background.start(self._record(call, whisper.id, Outcome("sent", how)))

    async def catch_up(self, call: CallRef, *, at_least: int | None = None) -> None:
        with suppress(Erased):
            state = await self._log.state(call.id, at_least=at_least)
            self.dispatch(await self._directory.get(call.agent_id), call, state)

    async def sweep(self) -> None:
        """Pick up what its issuer did not send, and close what has run out."""
        await asyncio.gather(*map(self._pick_up, await self._outbox.overdue()))

    async def listen(self) -> None:
        """Hear at once of a whisper issued elsewhere for a call whose socket is here."""
        async for call_id in self._database.listen(WHISPER_CHANNEL):
            if call := self.outlets.held(UUID(call_id)):
                self._background.start(self.catch_up(call))

    async def _pick_up(self, overdue: Overdue) -> None:
        def abandon(change: Change) -> None:
            # Its sender may have recorded the outcome after all.
            if overdue.whisper_id in change.state.waiting:
                change.add(_update(overdue.whisper_id, _ABANDONED))

        if overdue.claimed:
            with suppress(Erased):
                await self._log.append(overdue.call, abandon, at_least=overdue.last_seq)
        else:
            await self.catch_up(overdue.call, at_least=overdue.last_seq)

    def _plan(self, agent: Agent, call: CallRef, state: CallState, whisper_id: str) -> Plan | Wait:
        whisper = state.whispers[whisper_id]
        if cause := "the agent was deleted" if agent.deleted else withholding(agent, state):
            return Outcome("withheld", cause)
        action = native_form(agent, whisper_id, whisper.decision, state)
        if isinstance(action, str):
            return Outcome("unsupported", action)
        seconds = lifetime(whisper.decision, action)
        if isinstance(action, Pull):
            action = Wait("the platform did not ask for it")
        elif isinstance(action, Frame) and self.outlets.best(call.id, action.channel) is None:
            action = Wait("no socket was open for the call")
        if time.time() > whisper.issued_at + seconds:
            return Outcome("expired", action.cause if isinstance(action, Wait) else whisper.detail)
        if not still_applies(state, whisper.decision):
            return Outcome("expired", "the call had moved on")
        return action

    async def _deliver(
        self,
        agent: Agent,
        call: CallRef,
        whisper_id: str,
        after: list[asyncio.Task[None]],
        *,
        claimed_at: int | None = None,
    ) -> None:
        context.about(call)
        try:
            if after:
                await asyncio.wait(after, timeout=_KEEP_ORDER_SECONDS)
            if last_seq := claimed_at or await self._outbox.claim(call.id, whisper_id, _CLAIM_SECONDS):
                with span("whisper"), suppress(Erased):
                    await self._send_claimed(agent, call, whisper_id, last_seq)
        finally:
            del self._under_way[call.id][whisper_id]
            if not self._under_way[call.id]:
                del self._under_way[call.id]

    async def _send_claimed(self, agent: Agent, call: CallRef, whisper_id: str, last_seq: int) -> None:
        """Each try is planned from the log as it is then, since the call may move on through another node."""
        state = await self._log.state(call.id, at_least=last_seq)
        for pause in (*_PAUSES_BETWEEN_TRIES, None):
            if whisper_id not in state.waiting:
                return
            plan = self._plan(agent, call, state, whisper_id)
            if isinstance(plan, Wait):
                await self._outbox.release(call.id, whisper_id)
                return
            outcome = await self._attempt(agent, call, state, whisper_id, plan)
            if outcome.status != "issued" or pause is None:
                break
            await self._record(call, whisper_id, outcome)
            await asyncio.sleep(pause)
            state = await self._log.state(call.id)
        is_spent = outcome.status == "issued"
        await self._record(call, whisper_id, outcome._replace(status="failed") if is_spent else outcome)

    async def _attempt(
        self,
        agent: Agent,
        call: CallRef,
        state: CallState,
        whisper_id: str,
        plan: Plan,
    ) -> Outcome:
        if isinstance(plan, ControlPost):
            address = self._vault.unseal(state.control or "", call.id.bytes)
            return await sending.post(self._outbound, agent, address, plan)
        if isinstance(plan, ApiRequest):
            return await sending.request(self._outbound, agent, plan)
        if isinstance(plan, Frame):
            outlet = self.outlets.best(call.id, plan.channel)
            assert outlet is not None
            return await sending.forward(outlet, whisper_id, plan)
        return plan

    async def _record(self, call: CallRef, whisper_id: str, outcome: Outcome) -> None:
        """Only this node knows the outcome, so it waits out a restart of the database."""
        event, gives_up_at = _update(whisper_id, outcome), time.monotonic() + _CLAIM_SECONDS
        while True:
            try:
                with suppress(Erased):
                    await self._log.append(call, lambda change: change.add(event))
                return
            except Unavailable:
                if time.monotonic() > gives_up_at:
                    raise
            await asyncio.sleep(_RECORD_AGAIN_SECONDS)


def _update(whisper_id: str, outcome: Outcome) -> WhisperUpdated:
    return WhisperUpdated(whisper_id=whisper_id, status=outcome.status, detail=outcome.detail, at=time.time())
