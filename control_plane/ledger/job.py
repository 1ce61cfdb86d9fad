"""The distiller's job: one model call for the oldest unread turns."""

from control_plane.agents.agent import Agent
from control_plane.agents.model_view import model_view
from control_plane.ledger import replacement
from control_plane.ledger.masked_turns import as_shown, distillation_of
from control_plane.ledger.trigger import KIND, is_distilling, is_due
from control_plane.log.change import Change
from control_plane.node import Node
from control_plane.supervision import steps
from control_plane.usage.caps import cap_reached
from control_plane.work.leases import Lease
from inference.models import Answer, ModelFailure
from memory.ledger.distiller import MAX_ANSWER_TOKENS, Batch, Line, Proposals, next_batch, numbered, request
from reducer.events import CursorMoved, LedgerDistilled, ModelUsed
from reducer.ledger import REPLACEMENT, Distillation
from reducer.state import CallState
from reducer.timeline import timeline, transcript

LEASE_SECONDS = 30.0

_DEADLINE_SECONDS = 20.0


async def run(node: Node, lease: Lease) -> None:
    agent = await node.directory.get(lease.call.agent_id)
    state = await node.log.state(lease.call.id, at_least=lease.wanted_seq)
    if agent.deleted or state.ended or not is_distilling(agent):
        return
    # Turns that came while the last run was under way asked for this one, and may be too few.
    if not (state.ledger.is_behind or is_due(state, agent.definition.memory.ledger.every_turns)):
        return
    lines = numbered(transcript(timeline(state)))
    batch = next_batch(state.ledger, lines)
    refusal = await cap_reached(node.database, agent, state) if batch else None
    if batch is None or refusal:
        skipped = LedgerDistilled(distillation=Distillation(through_seq=state.seq, failure=refusal))
        await node.supervisor.apply(agent, lease.call, lambda change: change.add(skipped))
        return
    seen = (await model_view(agent, lease.call.id, state, node.vault)).state
    shown = as_shown(batch, seen)
    outcome: Answer[Proposals] | ModelFailure
    try:
        outcome = await node.models.ask(
            "distiller",
            request(seen.ledger, shown),
            Proposals,
            deadline=_DEADLINE_SECONDS,
            max_tokens=MAX_ANSWER_TOKENS,
        )
    except ModelFailure as failure:
        outcome = failure
    await node.supervisor.apply(
        agent, lease.call, lambda change: record(change, agent, state, lines, batch, outcome, shown)
    )


def record(
    change: Change,
    agent: Agent,
    asked_at: CallState,
    lines: list[Line],
    batch: Batch,
    outcome: Answer[Proposals] | ModelFailure,
    shown: Batch | None = None,
) -> None:
    """After a failure the turns stay unread, so they stay in the prompt and go with the next batch.

    `shown` is the batch as the model saw it, where that differs.
    """
    if outcome.usage is not None:
        change.add(ModelUsed(usage=outcome.usage))
    if change.state.ledger.through_seq != asked_at.ledger.through_seq:
        return
    if isinstance(outcome, ModelFailure):
        failure = f"the distiller gave no answer ({outcome.kind})"
        change.add(LedgerDistilled(distillation=Distillation(through_seq=asked_at.seq, failure=failure)))
        return
    distillation = distillation_of(
        change.state.ledger, batch, shown or batch, outcome.value.entries, asked_at.seq
    )
    change.add(LedgerDistilled(distillation=distillation))
    if not batch.is_last:
        change.work.add(KIND)
    elif plan := replacement.summary(agent, change.state, lines):
        decision, items, through = plan
        summary_id = steps.issue(change, agent, decision)
        change.add(
            CursorMoved(name=REPLACEMENT, value={"summary": summary_id, "items": items, "through": through})
        )
