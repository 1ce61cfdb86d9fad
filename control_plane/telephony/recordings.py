"""Recordings are moved from Twilio to our database, so that erasing a call leaves no copy in either."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID, uuid5

from sqlalchemy import Row, delete, select, update
from sqlalchemy.dialects.postgresql import insert

from control_plane.agents.agent import Agent
from control_plane.log.change import Change
from control_plane.node import Node
from control_plane.storage.tables import calls
from control_plane.supervision import steps
from control_plane.telephony.accounts import phone_account
from control_plane.telephony.errors import NotAtTwilio
from control_plane.telephony.once import after, age_seconds
from control_plane.telephony.sealed_audio import open_audio, seal_audio
from control_plane.telephony.tables import recording_pickups, recordings
from control_plane.telephony.twilio_api import Twilio
from reducer.events import RecordingAvailable

_FIRST_LOOK_SECONDS = 60
_NO_AUDIO = ("absent", "failed", "deleted")
# Longer than any call, with time for Twilio to process it.
_STOP_LOOKING_SECONDS = 6 * 3600
_SEALED_AT_ONCE = 10


async def expect(node: Node, account_id: UUID, agent_id: UUID, call_sid: str, seconds: float) -> None:
    """Have a worker look for this call's audio in `seconds`, and go on until Twilio holds none."""
    statement = insert(recording_pickups).values(
        id=uuid5(account_id, call_sid),
        account_id=account_id,
        agent_id=agent_id,
        call_sid=call_sid,
        check_at=after(seconds),
    )
    async with node.database.transaction() as connection:
        await connection.execute(
            statement.on_conflict_do_update(index_elements=["id"], set_={"check_at": after(seconds)})
        )


async def expect_later(node: Node, agent: Agent, call_sid: str) -> None:
    """In case the callback is lost."""
    await expect(node, agent.account_id, agent.id, call_sid, _FIRST_LOOK_SECONDS)


async def pick_up(node: Node, pickup: Row[Any]) -> None:
    twilio = (await phone_account(node, pickup.account_id)).twilio
    agent = await node.directory.get(pickup.agent_id)
    found = await twilio.ask(lambda client: client.recordings.list(call_sid=pickup.call_sid, limit=20))
    for recording in found:
        if recording.status == "completed":
            await _move(node, twilio, agent, pickup.call_sid, recording.sid)
    age = age_seconds(pickup.created_at)
    is_done = bool(found) and all(each.status in ("completed", *_NO_AUDIO) for each in found)
    this = recording_pickups.c.id == pickup.id
    async with node.database.transaction() as connection:
        if is_done or age > _STOP_LOOKING_SECONDS:
            await connection.execute(delete(recording_pickups).where(this))
        else:
            # A callback that came meanwhile has asked for an earlier look.
            untouched = recording_pickups.c.check_at == pickup.check_at
            again = after(max(5, age / 4))
            await connection.execute(update(recording_pickups).where(this, untouched).values(check_at=again))


async def audio_of(node: Node, call_id: UUID) -> bytes | None:
    query = select(recordings.c.audio, recordings.c.sealed_key).where(recordings.c.call_id == call_id)
    async with node.database.transaction() as connection:
        row = (await connection.execute(query.order_by(recordings.c.created_at).limit(1))).first()
    return None if row is None else await asyncio.to_thread(open_audio, node.vault, call_id, *row)


async def seal_old_ones(node: Node) -> None:
    """Encrypt a few of the recordings that an earlier release stored."""
    plain = select(recordings).where(recordings.c.sealed_key.is_(None)).limit(1)
    for _ in range(_SEALED_AT_ONCE):
        async with node.database.transaction() as connection:
            if (row := (await connection.execute(plain.with_for_update(skip_locked=True))).first()) is None:
                return
            sealed = await asyncio.to_thread(seal_audio, node.vault, row.call_id, row.audio)
            this = update(recordings).filter_by(call_id=row.call_id, sid=row.sid)
            await connection.execute(this.values(sealed))


async def _move(node: Node, twilio: Twilio, agent: Agent, call_sid: str, sid: str) -> None:
    call = agent.call(call_sid)
    is_kept = select(calls.c.id).where(calls.c.id == call.id, calls.c.status != "erased")
    sealed = await asyncio.to_thread(seal_audio, node.vault, call.id, await twilio.download_recording(sid))
    async with node.database.transaction() as connection:
        # The lock makes an erasure either come first, or wait and then delete this row too.
        if is_stored := await connection.scalar(is_kept.with_for_update(read=True)) is not None:
            row = insert(recordings).values(call_id=call.id, sid=sid, **sealed)
            await connection.execute(row.on_conflict_do_nothing())
    if is_stored:
        await node.supervisor.apply(agent, call, partial(_announce, node, agent))
    with suppress(NotAtTwilio):
        await twilio.ask(lambda client: client.recordings(sid).delete())


def _announce(node: Node, agent: Agent, change: Change) -> None:
    event = RecordingAvailable(url=f"{node.public_url}/v1/calls/{change.call.id}/recording")
    steps.record(change, agent, [event], node.vault)
