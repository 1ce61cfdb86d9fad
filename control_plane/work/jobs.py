"""The kinds of work, and how one row of it is run."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from uuid import UUID

from control_plane.directives import job as optimizer
from control_plane.grading import job as judge
from control_plane.ledger import job as ledger
from control_plane.ledger.trigger import KIND as DISTIL
from control_plane.log.call_log import Erased
from control_plane.node import Node
from control_plane.notifications import job as notifications
from control_plane.observability.jobs import observed_job
from control_plane.oracle import job as oracle
from control_plane.oracle.trigger import KIND as ORACLE
from control_plane.supervision import steps
from control_plane.test_calls import job as test_calls
from control_plane.work.errands import Errands
from control_plane.work.kinds import Errand, Job
from control_plane.work.leases import Lease, Leases


async def _grade(node: Node, lease: Lease) -> None:
    agent = await node.directory.get(lease.call.agent_id)
    await node.log.append(lease.call, lambda change: steps.conclude(change, agent), at_least=lease.wanted_seq)


KINDS: dict[str, Job | Errand] = {
    steps.GRADE: Job(_grade, lease_seconds=10),
    ORACLE: Job(oracle.run, oracle.LEASE_SECONDS, is_live=True),
    DISTIL: Job(ledger.run, ledger.LEASE_SECONDS, is_live=True),
    **judge.KINDS,
    **optimizer.KINDS,
    **test_calls.KINDS,
    **notifications.KINDS,
}
JOBS = [kind for kind, job in KINDS.items() if isinstance(job, Job)]


async def run_row(node: Node, kind: str, subject_id: UUID) -> None:
    if isinstance(job := KINDS[kind], Job):
        await _run_job(node, kind, job, subject_id)
    else:
        await _run_errand(node, kind, job, subject_id)


async def _run_job(node: Node, kind: str, job: Job, call_id: UUID) -> None:
    leases = Leases(node.database)
    while lease := await leases.take(call_id, kind, job.lease_seconds):
        pause = None
        try:
            with observed_job(kind, lease.call), suppress(Erased):
                pause = await job.run(node, lease)
        except asyncio.CancelledError:
            node.background.start(_hand_over(node, kind, call_id, leases.renew(lease, 0)))
            raise
        if pause is not None:
            await leases.put_off(lease, pause)
            return
        if await leases.finish(lease):
            return


async def _run_errand(node: Node, kind: str, errand: Errand, subject_id: UUID) -> None:
    errands = Errands(node.database)
    if (claim := await errands.take(kind, subject_id)) is None:
        return
    with observed_job(kind):
        running = asyncio.ensure_future(errand.run(node, subject_id, claim.attempt))
        try:
            if await errands.hold(claim, running):
                await errands.finish(claim, running.result())
        except asyncio.CancelledError:
            node.background.start(_hand_over(node, kind, subject_id, errands.finish(claim, 0)))
            raise
        finally:
            if not running.done():
                node.background.abandon(running)


async def _hand_over(node: Node, kind: str, subject_id: UUID, release: Awaitable[object]) -> None:
    """Another worker then takes the row now, and not when its lease runs out."""
    await release
    node.broker.wake(kind, subject_id)
