"""The judge's job: one attempt at the judgement that a call is owed."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from control_plane.agents.agent import Agent
from control_plane.agents.model_view import model_view
from control_plane.grading import retries
from control_plane.grading.eligibility import obstacle, rubric_of
from control_plane.grading.trigger import KIND, ask_for, fall_back
from control_plane.log.change import Change
from control_plane.node import Node
from control_plane.notifications import trigger as notifications
from control_plane.usage.caps import cap_reached
from control_plane.work.kinds import Errand, Job
from control_plane.work.leases import Lease, Leases
from grading.ssr.answer import JudgeAnswer, LostVote
from grading.ssr.exhibit import exhibit_of
from grading.ssr.flow import judge_call
from grading.ssr.nodes import Case
from inference.dialect import Messages
from inference.models import Answer, metered
from reducer.events import CallJudged, JudgeFailed, ModelUsed
from reducer.judgement import JudgeFailure, Judgement
from reducer.state import CallState
from reducer.usage import Usage

logger = logging.getLogger(__name__)

_SPARE_SECONDS = 15.0
_AT_ONCE = 8


class _Overtaken(Exception):
    """The call has changed, or another worker has the job."""


async def run(node: Node, lease: Lease) -> float | None:
    state = await node.log.state(lease.call.id)
    if not state.judging.is_owed:
        return None
    # The settings that made this due may be newer than this node's copy.
    agent = await node.directory.latest(lease.call.agent_id)
    if cause := obstacle(agent, state):
        return await _store(node, lease, state, lambda change: fall_back(change, cause))
    judge = _MeteredJudge(node, lease, agent, state.judging.basis)
    votes = agent.definition.grading.votes
    if retries.is_spent(state.judging, judge.model, votes):
        if state.judging.next_try_at is None:
            return retries.seconds_to_wait(state.judging, time.time())
        return await _store(node, lease, state, lambda change: _record(change, judge, retries.SPENT))
    if (state.judging.next_try_at or 0.0) > time.time():
        return retries.seconds_to_wait(state.judging, time.time())
    exhibit = await asyncio.to_thread(exhibit_of, state)
    if exhibit.digest != state.judging.basis:
        # Another release made it due, and shows a call in another way.
        return await _store(node, lease, state, lambda change: ask_for(change, agent, exhibit.digest))
    if (seen := (await model_view(agent, lease.call.id, state, node.vault)).state) is not state:
        exhibit = await asyncio.to_thread(exhibit_of, seen)
    try:
        outcome = await judge_call(Case(judge, rubric_of(agent, state), exhibit, votes))
    except _Overtaken:
        return 0.0
    if isinstance(outcome, JudgeFailure):
        logger.warning("call %s is ungraded: the judge failed (%s)", lease.call.id, outcome.kind)
    return await _store(node, lease, state, lambda change: _record(change, judge, outcome))


@dataclass(frozen=True)
class _MeteredJudge:
    """Each vote is checked against the call and the caps as they now are, and is paid for in the log."""

    node: Node
    lease: Lease
    agent: Agent
    basis: str | None

    @property
    def model(self) -> str:
        return self.node.models.endpoints["judge"].model

    async def ask(self, prompt: Messages, max_tokens: int, temperature: float) -> Answer[JudgeAnswer]:
        node, deadline = self.node, self.agent.definition.grading.deadline_seconds
        await node.models.warm()
        is_ours = await Leases(node.database).renew(self.lease, deadline + _SPARE_SECONDS)
        state = await node.log.state(self.lease.call.id)
        if not (is_ours and _is_owed_on(state, self.basis)):
            raise _Overtaken
        if cause := await cap_reached(node.database, self.agent, state):
            raise LostVote("spending_cap", cause)
        asking = node.models.ask(
            "judge", prompt, JudgeAnswer, deadline=deadline, max_tokens=max_tokens, temperature=temperature
        )
        return await metered(asking, self._meter)

    async def _meter(self, usage: Usage) -> None:
        await self.node.log.append(self.lease.call, lambda change: change.add(ModelUsed(usage=usage)))


def _is_owed_on(state: CallState, basis: str | None) -> bool:
    return state.judging.is_owed and state.judging.basis == basis


def _record(change: Change, judge: _MeteredJudge, outcome: Judgement | JudgeFailure) -> None:
    if isinstance(outcome, Judgement):
        change.add(CallJudged(judgement=outcome))
        return
    judging = change.state.judging
    is_last = retries.is_spent(judging, judge.model, judge.agent.definition.grading.votes)
    retry_at = None if is_last else change.now + retries.pause_after(judging.failures + 1)
    change.add(JudgeFailed(failure=outcome, retry_at=retry_at))


async def _store(node: Node, lease: Lease, seen: CallState, step: Callable[[Change], None]) -> float | None:
    """Take the step unless the call has changed since it was `seen`. Gives the pause before the next try."""

    def build(change: Change) -> None:
        if _is_owed_on(change.state, seen.judging.basis):
            step(change)
            notifications.on_grading(change)

    judging = (await node.log.append(lease.call, build)).state.judging
    return retries.seconds_to_wait(judging, time.time()) if judging.is_owed else None


KINDS: dict[str, Job | Errand] = {KIND: Job(run, lease_seconds=_SPARE_SECONDS, at_once=_AT_ONCE)}
