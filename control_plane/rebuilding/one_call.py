"""One call's stored report and rows, set against its log."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from uuid import UUID

import msgspec
from sqlalchemy import exists, func, select, text
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.calls.store import ref_of
from control_plane.log.ref import CallRef
from control_plane.rebuilding.difference import Difference
from control_plane.rebuilding.projected import PROJECTED, faults_in
from control_plane.rebuilding.refolding import BrokenLog, Refolding
from control_plane.storage.database import Database
from control_plane.storage.tables import agents, calls, events, work
from control_plane.supervision.steps import GRADE
from grading.score import grade
from reducer.fold import FOLD_VERSION

_WORDS = {"missing": "a row is missing", "extra": "a row is not in the log"}
# A node that commits to this call waits for our lock, so a rebuild that is suspended must lose it.
_BRIEFLY = text("SET LOCAL idle_in_transaction_session_timeout = '2s'")


@asynccontextmanager
async def snapshot(database: Database) -> AsyncIterator[AsyncConnection]:
    """Every query sees the same moment, so that live traffic makes no difference appear."""
    async with database.transaction() as connection:
        await connection.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))
        yield connection


async def refold(connection: AsyncConnection, call_id: UUID) -> Refolding | None:
    """None for a call that is erased. Raises `BrokenLog`."""
    row = (await connection.execute(select(calls).where(calls.c.id == call_id))).first()
    if row is not None and row.status == "erased":
        return None
    refolding = Refolding(await _identify(connection, call_id) if row is None else ref_of(row), row)
    await refolding.catch_up(connection)
    return refolding


async def differences(connection: AsyncConnection, refolding: Refolding) -> list[Difference]:
    details = [
        f"{table}: {_in_words(faults)}" for table, faults in (await faults_in(connection, refolding)).items()
    ]
    is_asked_for = exists().where(work.c.call_id == refolding.call.id, work.c.kind == GRADE)
    if _lacks_report(refolding) and not await connection.scalar(select(is_asked_for)):
        details.append("work: the call has ended, and no report is made or asked for")
    found = [Difference("call", refolding.call.id, "projection", detail) for detail in details]
    return [*found, *_report_differences(refolding)]


async def rewrite(database: Database, refolding: Refolding) -> None:
    """Under the lock that every commit to the call takes, and with whatever was committed before it."""
    call_id = refolding.call.id
    async with database.transaction() as connection:
        await connection.execute(_BRIEFLY)
        status = await connection.scalar(select(calls.c.status).filter_by(id=call_id).with_for_update())
        if status == "erased":
            return
        await refolding.catch_up(connection)
        faulty = await faults_in(connection, refolding)
        for projected in PROJECTED:
            if projected.table.name in faulty:
                await projected.rewrite(connection, refolding)
        if _lacks_report(refolding):
            asked = {
                "call_id": call_id,
                "kind": GRADE,
                "wanted_seq": refolding.state.seq,
                "due_at": func.now(),
            }
            await connection.execute(insert(work).values(asked).on_conflict_do_nothing())


async def _identify(connection: AsyncConnection, call_id: UUID) -> CallRef:
    """A call's id follows from its agent's and the platform's, and its first event has the latter."""
    first = await connection.scalar(select(events.c.data).filter_by(call_id=call_id, seq=1))
    if isinstance(first, dict) and isinstance(provider_call_id := first.get("provider_call_id"), str):
        for account_id, agent_id in await connection.execute(select(agents.c.account_id, agents.c.id)):
            if (call := CallRef.of(account_id, agent_id, provider_call_id)).id == call_id:
                return call
    raise BrokenLog("its row in calls is missing, and its log does not say whose call it is")


def _report_differences(refolding: Refolding) -> Iterator[Difference]:
    """The last report, against what the events before it give now."""
    if refolding.graded_from is None or (stored := refolding.state.report) is None:
        return
    report = grade(refolding.graded_from)
    was, now = msgspec.to_builtins(stored), msgspec.to_builtins(report)
    if not (fields := [name for name in now if name != "fold_version" and was[name] != now[name]]):
        return
    detail = f"differs in {', '.join(fields)}; its score is {stored.score:g}, and refolded {report.score:g}"
    if stored.fold_version == FOLD_VERSION:
        yield Difference("call", refolding.call.id, "report", f"the report {detail}")
    else:
        versions = f"is of fold version {stored.fold_version}, not this release's {FOLD_VERSION}"
        yield Difference("call", refolding.call.id, "fold_version", f"the report {versions}, and {detail}")


def _lacks_report(refolding: Refolding) -> bool:
    return refolding.state.ended and refolding.state.report is None


def _in_words(faults: list[str]) -> str:
    columns = ", ".join(fault for fault in faults if fault not in _WORDS)
    rows = [_WORDS[fault] for fault in faults if fault in _WORDS]
    return "; ".join([*rows, f"wrong {columns}"] if columns else rows)
