"""The oracle's job: one model call for all that the call has brought since the last one."""

from msgspec.structs import replace

from control_plane.agents.agent import Agent
from control_plane.agents.model_view import model_view
from control_plane.log.change import Change
from control_plane.node import Node
from control_plane.oracle.trigger import is_on
from control_plane.supervision import steps
from control_plane.usage.caps import cap_reached
from control_plane.work.leases import Lease, Leases
from oracle.brief import Brief, Limits
from oracle.run import conclude, consult, failed
from reducer.cues import new_keys, unanswered
from reducer.events import ModelUsed, OracleRan
from reducer.oracle import OracleRun
from reducer.state import CallState

_SPARE_SECONDS = 4.0
LEASE_SECONDS = Limits().deadline_seconds + _SPARE_SECONDS


async def run(node: Node, lease: Lease) -> None:
    agent = await node.directory.get(lease.call.agent_id)
    if not is_on(agent):
        return
    definition = agent.definition
    brief = definition.oracle.brief(definition.objective, definition.guardrails)

    async def log(run: OracleRun) -> CallState | None:
        receipt = await node.supervisor.apply(
            agent, lease.call, lambda change: record(change, agent, brief, run)
        )
        return receipt.state

    state: CallState | None = await node.log.state(lease.call.id, at_least=lease.wanted_seq)
    if state is not None and lease.attempt > 1 and (cues := unanswered(state)):
        # The lost attempt may have called the model, and that call is counted against the oldest cue.
        lost = failed(state, "interrupted", "the worker stopped before it could log the run")
        state = await log(replace(lost, cues=cues[0].keys))
    if state is None or state.ended or not unanswered(state):
        return
    if cause := await cap_reached(node.database, agent, state):
        await log(failed(state, "spending_cap", cause))
        return
    seconds = brief.limits.deadline_seconds + _SPARE_SECONDS
    if seconds <= LEASE_SECONDS or await Leases(node.database).renew(lease, seconds):
        seen = (await model_view(agent, lease.call.id, state, node.vault)).state
        # Cues are matched by their words, which masks would change.
        await log(replace(await consult(node.models, seen, brief), cues=new_keys(state)))


def record(change: Change, agent: Agent, brief: Brief, run: OracleRun) -> None:
    """Gate a run against the log as it now is, and add it with its whisper."""
    if run.usage is not None:
        change.add(ModelUsed(usage=run.usage))
    run, decision = conclude(run, change.state, brief, change.now)
    if decision is not None:
        run = replace(run, whisper_id=steps.issue(change, agent, decision))
    change.add(OracleRan(run=run))
