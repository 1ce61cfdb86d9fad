"""Which of an account's calls are a number's own, and which only mention it."""

import asyncio
from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

import msgspec
from sqlalchemy import Column, CompoundSelect, Row, Text, cast, select, union_all

from control_plane.calls.store import visible_to
from control_plane.erasure.spellings import Number
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import call_speech, calls, events, live_speech, raw_inputs, raw_pieces
from reducer.redaction.number_words import REPEATS, VALUES

_CALLS_AT_ONCE = 100
_DOCUMENTS = (events.c.data, raw_inputs.c.body, raw_pieces.c.body)
_SPEECH = (call_speech.c.speech, live_speech.c.speech)
_THREE_NUMBERS_IN_A_ROW = rf"\m(?:(?:{'|'.join([*VALUES, *REPEATS])}|[0-9]+)(?:\W+|$)){{3}}"

Rows = Sequence[Row[*tuple[Any, ...]]]


async def calls_with(database: Database, account_id: UUID, number: Number) -> list[UUID]:
    """Some stacks report no caller, and name a call after the number instead."""
    query = select(calls.c.id, calls.c.caller_number, calls.c.provider_call_id).where(
        visible_to(account_id),
        calls.c.caller_number.regexp_match(number.pattern)
        | (calls.c.caller_number.is_(None) & calls.c.provider_call_id.regexp_match(number.pattern)),
    )
    async with database.transaction() as connection:
        rows = await connection.execute(query)
    return [
        call_id
        for call_id, caller, name in rows
        if (number.is_written_in(name) if caller is None else number.is_exactly(caller))
    ]


async def calls_mentioning(
    database: Database, account_id: UUID, number: Number, but: Collection[UUID]
) -> list[UUID]:
    """Newest first. Postgres reads all that the account has stored, a few calls at a time."""
    found: list[UUID] = []
    passed_over, after = set(but), None
    listed = select(calls.c.id, calls.c.created_at, calls.c.provider_call_id).where(visible_to(account_id))
    while True:
        async with database.transaction() as connection:
            page = (await connection.execute(newest_first(listed, calls, after).limit(_CALLS_AT_ONCE))).all()
            if not page:
                return found
            wanted = [call for call in page if call.id not in passed_over]
            call_ids = [call.id for call in wanted]
            written = (await connection.execute(_matching(_DOCUMENTS, number.pattern, call_ids))).all()
            spoken = (await connection.execute(_matching(_SPEECH, _THREE_NUMBERS_IN_A_ROW, call_ids))).all()
        found += await asyncio.to_thread(_confirmed, number, wanted, written, spoken)
        after = Position.of(page[-1])


def _matching(columns: Sequence[Column[Any]], pattern: str, call_ids: list[UUID]) -> CompoundSelect[Any]:
    """Without the offset, Postgres may try the pattern on a whole table and only then pick out the calls."""
    parts = (
        select(column.table.c.call_id, cast(column, Text).label("text"))
        .where(column.table.c.call_id.in_(call_ids))
        .offset(0)
        .subquery()
        for column in columns
    )
    return union_all(*(select(part).where(part.c.text.regexp_match(pattern, flags="i")) for part in parts))


def _confirmed(number: Number, wanted: Rows, written: Rows, spoken: Rows) -> list[UUID]:
    found = {call.id for call in wanted if number.is_written_in(call.provider_call_id)}
    for call_id, document in written:
        if call_id not in found and number.is_written_in(msgspec.json.decode(document)):
            found.add(call_id)
    for call_id, speech in spoken:
        if call_id not in found and (number.is_spoken_in(speech) or number.is_written_in(speech)):
            found.add(call_id)
    return [call.id for call in wanted if call.id in found]
