"""The kinds of work, and how one row of it is run. A job may run twice, and must do no harm if it does."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

from control_plane.ledger import job as ledger
from control_plane.ledger.trigger import KIND as DISTIL
from control_plane.log.call_log import Erased
from control_plane.node import Node
from control_plane.oracle import job as oracle
from control_plane.oracle.trigger import KIND as ORACLE
from control_plane.supervision import steps
from control_plane.work.leases import Lease, Leases


class Job(NamedTuple):
    """Live jobs serve calls in progress, and have a process to themselves."""

    run: Callable[[Node, Lease], Awaitable[None]]
    lease_seconds: float
    is_live: bool = False


async def _grade(node: Node, lease: Lease) -> None:
    await node.log.append(lease.call, steps.report, at_least=lease.wanted_seq)


JOBS = {
    steps.GRADE: Job(_grade, lease_seconds=10),
    ORACLE: Job(oracle.run, oracle.LEASE_SECONDS, is_live=True),
    DISTIL: Job(ledger.run, ledger.LEASE_SECONDS, is_live=True),
}


async def run_job(node: Node, kind: str, call_id: UUID) -> None:
    leases, job = Leases(node.database), JOBS[kind]
    while lease := await leases.take(call_id, kind, job.lease_seconds):
        with suppress(Erased):
            await job.run(node, lease)
        if await leases.finish(lease):
            return
