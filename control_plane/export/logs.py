"""What is exported of each call beside its row, in the form that the API gives it."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

import msgspec
from sqlalchemy import Connection, Row, Text, cast, select

from control_plane.calls.store import visible_to
from control_plane.calls.views import event_view
from control_plane.export.chat_log import messages_of
from control_plane.log.raw import unpack
from control_plane.log.reader import Stored
from control_plane.storage.tables import calls, events, raw_inputs, raw_pieces
from control_plane.storage.vault import Vault
from control_plane.telephony.sealed_audio import open_audio
from control_plane.telephony.tables import recordings
from reducer.codec import restore
from reducer.fold import fold
from reducer.state import CallState

_ROWS_AT_ONCE = {"yield_per": 200}


def transcripts_of(connection: Connection, account_id: UUID) -> Iterator[bytes]:
    """Chat logs, which `sidecar import` and `sidecar audit` read. A call with nothing in it has none."""
    for call in _calls(connection, account_id):
        state = CallState()
        for stored in _log(connection, call.id):
            state = fold(state, stored.event)
        if messages := messages_of(state):
            yield msgspec.json.encode({"id": call.id, "messages": messages})


def events_of(connection: Connection, account_id: UUID) -> Iterator[bytes]:
    for call in _calls(connection, account_id):
        for stored in _log(connection, call.id):
            yield msgspec.json.encode({"call_id": call.id, **dict(event_view(stored))})


def raw_input_of(connection: Connection, account_id: UUID) -> Iterator[bytes]:
    shown = raw_inputs.c["call_id", "received_at", "after_seq", "channel", "direction"]
    for call in _calls(connection, account_id):
        stored = connection.execute(select(raw_pieces).where(raw_pieces.c.call_id == call.id))
        pieces = {piece.digest: piece.body for piece in stored}
        query = select(*shown, raw_inputs.c.body.label("message")).where(raw_inputs.c.call_id == call.id)
        for row in connection.execute(query.order_by(raw_inputs.c.id)):
            yield msgspec.json.encode(row._asdict() | {"message": unpack(row.message, pieces)})


def recordings_of(connection: Connection, account_id: UUID, vault: Vault) -> Iterator[tuple[str, bytes]]:
    """Each with a name for its file."""
    query = select(recordings).join(calls, calls.c.id == recordings.c.call_id).where(visible_to(account_id))
    in_order = query.order_by(recordings.c.call_id, recordings.c.created_at)
    last, count = None, 0
    for row in connection.execute(in_order, execution_options={"yield_per": 1}):
        last, count = row.call_id, count + 1 if row.call_id == last else 1
        yield f"{row.call_id}-{count}.mp3", open_audio(vault, row.call_id, row.audio, row.sealed_key)


def _calls(connection: Connection, account_id: UUID) -> Iterator[Row[Any]]:
    query = select(calls.c.id).where(visible_to(account_id)).order_by(calls.c.created_at, calls.c.id)
    return iter(connection.execute(query, execution_options=_ROWS_AT_ONCE))


def _log(connection: Connection, call_id: UUID) -> Iterator[Stored]:
    event = events.c
    query = select(event.seq, event.type, event.version, cast(event.data, Text)).where(
        event.call_id == call_id
    )
    for seq, name, version, data in connection.execute(query.order_by(event.seq)):
        yield Stored(seq, restore(name, version, msgspec.json.decode(data)), ())
