"""Call-backs, counts of false claims, and the index of what was said."""

from collections import defaultdict
from typing import Any
from uuid import UUID

import msgspec
import sqlalchemy as sa
from alembic import op
from msgspec.structs import replace
from sqlalchemy.dialects.postgresql import JSONB, TSVECTOR

from control_plane.calls.search.entries import final_text, turn_entries, whole_entry
from control_plane.log.projection import false_claims
from reducer.codec import restore
from reducer.fold import fold
from reducer.state import CallState

revision = "0013"
down_revision = "0012"

_BATCH = 200

_FILL = """
WITH entry AS MATERIALIZED (
    SELECT * FROM json_to_recordset(CAST(:entries AS json)) AS entry(
        id uuid, false_claims_caught int, false_claims_standing int, standing_claim jsonb,
        speech text, words tsvector, turns json)
), whole AS (
    INSERT INTO call_speech (call_id, speech, words)
    SELECT id, speech, words FROM entry WHERE words IS NOT NULL
), so_far AS (
    INSERT INTO live_speech (call_id, arrival, speech, words)
    SELECT id, turn.* FROM entry, json_to_recordset(turns) AS turn(arrival int, speech text, words tsvector)
)
UPDATE calls SET
    false_claims_caught = entry.false_claims_caught, false_claims_standing = entry.false_claims_standing,
    standing_claim = entry.standing_claim
FROM entry WHERE calls.id = entry.id AND calls.id = ANY(:ids)
"""


def upgrade() -> None:
    op.add_column("calls", sa.Column("called_back_at", sa.DateTime(timezone=True)))
    op.add_column("calls", sa.Column("false_claims_caught", sa.Integer()))
    op.add_column("calls", sa.Column("false_claims_standing", sa.Integer()))
    op.add_column("calls", sa.Column("standing_claim", JSONB()))
    op.create_table(
        "live_speech",
        sa.Column("call_id", sa.Uuid(), primary_key=True),
        sa.Column("arrival", sa.Integer(), primary_key=True),
        sa.Column("speech", sa.Text(), nullable=False),
        sa.Column("words", TSVECTOR(), nullable=False),
    )
    op.create_table(
        "call_speech",
        sa.Column("call_id", sa.Uuid(), primary_key=True),
        sa.Column("speech", sa.Text(), nullable=False),
        sa.Column("words", TSVECTOR(), nullable=False),
    )
    # A search reads the words of many calls and the speech of few, so it is the speech that leaves the row.
    op.execute("ALTER TABLE call_speech ALTER words SET STORAGE MAIN")
    _fill(op.get_bind())
    op.create_index("call_speech_by_word", "call_speech", ["words"], postgresql_using="gin")
    op.create_index(
        "calls_to_call_back",
        "calls",
        ["account_id", "created_at", "id"],
        postgresql_where=sa.text("needs_call_back"),
    )


def _fill(connection: sa.Connection) -> None:
    call_ids = connection.scalars(sa.text("SELECT id FROM calls WHERE status <> 'erased' ORDER BY id")).all()
    for start in range(0, len(call_ids), _BATCH):
        batch = list(call_ids[start : start + _BATCH])
        entries = [{"id": call_id, **_entry(state)} for call_id, state in _states(connection, batch).items()]
        connection.execute(sa.text(_FILL), {"entries": msgspec.json.encode(entries).decode(), "ids": batch})


def _states(connection: sa.Connection, call_ids: list[UUID]) -> dict[UUID, CallState]:
    """Of each call, only its turns and its report."""
    stored = sa.text(
        "SELECT call_id, seq, type, version, data::text FROM events WHERE call_id = ANY(:ids)"
        " AND type IN ('speech', 'speech.withdrawn', 'call.graded') ORDER BY call_id, seq"
    )
    # A call that has ended holds no turn for judging, which saves time.
    states: defaultdict[UUID, CallState] = defaultdict(lambda: CallState(ended=True))
    for call_id, seq, name, version, data in connection.execute(stored, {"ids": call_ids}):
        event = restore(name, version, msgspec.json.decode(data))
        states[call_id] = fold(replace(states[call_id], seq=seq - 1), event)
    return states


def _entry(state: CallState) -> dict[str, Any]:
    if state.report is not None:
        return false_claims(state.report) | whole_entry(state)
    return {"turns": turn_entries({turn.place.arrival: final_text(turn) for turn in state.turns.values()})}
