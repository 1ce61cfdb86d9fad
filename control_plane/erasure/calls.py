"""Erasing calls. A table with a `call_id` column loses the call's rows without being named here."""

import re
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import Text, cast, delete, func, null, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.factory_tools.tables import appointments, is_to_come
from control_plane.memory_evaluations.store import EvaluationStore
from control_plane.storage.all_tables import metadata
from control_plane.storage.database import Database
from control_plane.storage.tables import calls
from control_plane.telephony.tables import phone_calls
from control_plane.test_calls.tables import results, runs

ABOUT_ONE_CALL = [table for table in reversed(metadata.sorted_tables) if "call_id" in table.c]
# A call under way keeps its row, and so its place under the account's limit, until it ends.
NOBODYS_PHONE_CALL = {"caller_number": "", "variables": null()}

_KEPT_IN_A_TOMBSTONE = ("id", "account_id", "agent_id", "last_seq", "created_at")
_BATCH = 50
# A scenario that is made from a call is named after it.
_NAMED_AFTER_A_CALL = re.compile(r"Call ([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")


async def erase_calls(database: Database, account_id: UUID, call_ids: Sequence[UUID]) -> None:
    """Copies go first, while the calls lead to them, so an erasure that was cut short can be repeated."""
    for start in range(0, len(call_ids), _BATCH):
        query = select(calls.c.id, calls.c.provider_call_id).where(
            calls.c.account_id == account_id,
            calls.c.status != "erased",
            calls.c.id.in_(call_ids[start : start + _BATCH]),
        )
        async with database.transaction() as connection:
            names = dict((await connection.execute(query)).tuples().all())
        if names:
            await EvaluationStore(database, account_id).unquote({*map(str, names), *names.values()})
            await _erase_replays(database, account_id, set(map(str, names)))
        for call_id, provider_call_id in names.items():
            await _erase(database, account_id, call_id, provider_call_id)


async def erase_finished_replays(database: Database) -> None:
    """A run that was playing an erased call's words loses those test calls once it has stopped."""
    query = select(runs.c.id, runs.c.account_id, runs.c.scenarios_to_erase).where(
        runs.c.scenarios_to_erase.is_not(None), runs.c.finished_at.is_not(None)
    )
    async with database.transaction() as connection:
        finished = (await connection.execute(query.limit(_BATCH))).all()
    for run in finished:
        await _erase_scenarios(database, run.account_id, run.id, run.scenarios_to_erase)
        done = update(runs).where(runs.c.id == run.id, runs.c.scenarios_to_erase == run.scenarios_to_erase)
        async with database.transaction() as connection:
            await connection.execute(done.values(scenarios_to_erase=None))


async def _erase(database: Database, account_id: UUID, call_id: UUID, provider_call_id: str) -> None:
    """The call's row stays, emptied, to turn later deliveries away. Its lock holds up the log: be brief."""
    emptied: dict[str, Any] = {each.name: None for each in calls.c if each.name not in _KEPT_IN_A_TOMBSTONE}
    emptied |= {"status": "erased", "provider_call_id": "", "updated_at": func.now()}
    tombstone = update(calls).where(calls.c.id == call_id, calls.c.status != "erased").values(emptied)
    under_way = (phone_calls.c.account_id == account_id) & (phone_calls.c.sid == provider_call_id)
    async with database.transaction() as connection:
        if not (await connection.execute(tombstone)).rowcount:
            return
        for table in ABOUT_ONE_CALL:
            await connection.execute(delete(table).where(table.c.call_id == call_id))
        await connection.execute(update(phone_calls).where(under_way).values(NOBODYS_PHONE_CALL))
        await _erase_appointments(connection, call_id)


async def _erase_appointments(connection: AsyncConnection, call_id: UUID) -> None:
    """Somebody is expected at one that is still to come, so that one waits until it is over."""
    made = appointments.c.booked_in_call == call_id
    await connection.execute(delete(appointments).where(made, ~is_to_come))
    await connection.execute(update(appointments).where(made).values(erase_when_over=True))


async def _erase_replays(database: Database, account_id: UUID, call_ids: set[str]) -> None:
    query = select(runs.c.id, runs.c.outline).where(
        runs.c.account_id == account_id, cast(runs.c.outline, Text).regexp_match("|".join(call_ids))
    )
    async with database.transaction() as connection:
        quoting = (await connection.execute(query)).all()
    for run in quoting:
        scenarios = [
            place
            for place, heading in enumerate(run.outline["scenarios"])
            if not call_ids.isdisjoint(_NAMED_AFTER_A_CALL.findall(heading["name"]))
        ]
        if scenarios:
            await _stop(database, run.id, scenarios)
            await _erase_scenarios(database, account_id, run.id, scenarios)


async def _stop(database: Database, run_id: UUID, scenarios: list[int]) -> None:
    """Calls under way are played to their end, and `erase_finished_replays` comes for them."""
    unfinished = update(runs).where(runs.c.id == run_id, runs.c.finished_at.is_(None))
    owed = runs.c.scenarios_to_erase.concat(scenarios)
    async with database.transaction() as connection:
        await connection.execute(unfinished.values(status="cancelled", scenarios_to_erase=owed))


async def _erase_scenarios(database: Database, account_id: UUID, run_id: UUID, scenarios: list[int]) -> None:
    played = (results.c.run_id == run_id) & results.c.scenario.in_(scenarios)
    async with database.transaction() as connection:
        await connection.execute(delete(results).where(played, results.c.call_id.is_(None)))
        call_ids = list(await connection.scalars(select(results.c.call_id).where(played)))
    await erase_calls(database, account_id, call_ids)
