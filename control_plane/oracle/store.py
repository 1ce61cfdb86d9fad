"""The record of every whisper and oracle run, as the API shows it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

import msgspec
from pydantic import BaseModel
from sqlalchemy import Row, exists, select

from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import calls, whispers
from reducer.decisions import DeliveryStatus, Source
from reducer.oracle import OracleRun, Verdict
from reducer.state import Whisper

Status = Literal[DeliveryStatus, Verdict]


class WhisperRecord(BaseModel):
    """A whisper, an oracle run, or both. `status` is the whisper's, or else the run's `verdict`.

    `text` is what was issued to the agent, and `proposed` what the model wrote. `latency_ms` is the model's
    time, and `delivery_ms` the time from issuing to sending.
    """

    id: UUID
    call_id: UUID
    agent_id: UUID
    created_at: datetime
    source: Source
    status: Status
    reason: str | None = None
    detail: str | None = None
    language: str | None = None

    whisper_id: str | None = None
    text: str | None = None
    delivery_ms: float | None = None

    verdict: Verdict | None = None
    gate_reason: str | None = None
    proposed_kind: str | None = None
    proposed: str | None = None
    confidence: float | None = None
    emotion: str | None = None
    intent: str | None = None
    urgency: str | None = None

    model: str | None = None
    latency_ms: float | None = None
    input_tokens: int | None = None
    cached_input_tokens: int | None = None
    output_tokens: int | None = None
    estimated: bool | None = None
    cost: float | None = None


@dataclass(frozen=True)
class WhisperFilter:
    """A `call` is found whether or not it `is_test`."""

    agent: UUID | None = None
    call: UUID | None = None
    source: Source | None = None
    status: Status | None = None
    since: datetime | None = None
    until: datetime | None = None
    is_test: bool = False


class WhisperStore:
    def __init__(self, database: Database, account_id: UUID) -> None:
        self._database = database
        self._own = select(whispers).where(whispers.c.account_id == account_id)

    async def get(self, call_id: UUID, record_id: UUID) -> WhisperRecord | None:
        query = self._own.where(whispers.c.call_id == call_id, whispers.c.id == record_id)
        async with self._database.transaction() as connection:
            row = (await connection.execute(query)).first()
        return None if row is None else _record(row)

    async def page(self, wanted: WhisperFilter, after: Position | None, limit: int) -> list[WhisperRecord]:
        query = self._own
        for column, value in (
            (whispers.c.agent_id, wanted.agent),
            (whispers.c.call_id, wanted.call),
            (whispers.c.source, wanted.source),
            (whispers.c.status, wanted.status),
        ):
            if value is not None:
                query = query.where(column == value)
        if wanted.call is None:
            of_a_test = exists().where(calls.c.id == whispers.c.call_id, calls.c.is_test)
            query = query.where(of_a_test if wanted.is_test else ~of_a_test)
        if wanted.since is not None:
            query = query.where(whispers.c.created_at >= wanted.since)
        if wanted.until is not None:
            query = query.where(whispers.c.created_at < wanted.until)
        async with self._database.transaction() as connection:
            rows = await connection.execute(newest_first(query, whispers, after).limit(limit))
        return [_record(row) for row in rows]


def _record(row: Row[Any]) -> WhisperRecord:
    fields = {
        name: getattr(row, name) for name in ("id", "call_id", "agent_id", "created_at", "source", "status")
    }
    if row.run is not None:
        fields |= _of_run(msgspec.convert(row.run, OracleRun))
    if row.whisper is not None:
        of_whisper = _of_whisper(msgspec.convert(row.whisper, Whisper))
        fields |= {name: value for name, value in of_whisper.items() if value is not None}
    return WhisperRecord(**fields)


def _of_whisper(whisper: Whisper) -> dict[str, Any]:
    return {
        "whisper_id": whisper.id,
        "text": whisper.decision.text,
        "reason": whisper.decision.reason,
        "detail": whisper.detail,
        "language": whisper.decision.language,
        "delivery_ms": whisper.sent_at and round(1000 * (whisper.sent_at - whisper.issued_at), 1),
    }


def _of_run(run: OracleRun) -> dict[str, Any]:
    belief, directive = run.belief, run.directive
    return {
        "verdict": run.verdict,
        "reason": run.reason,
        "gate_reason": None if run.verdict == "failed" else run.reason,
        "detail": run.detail,
        "proposed_kind": directive and directive.kind,
        "proposed": directive and directive.text,
        "confidence": run.confidence,
        "language": run.language,
        "emotion": run.emotion,
        "intent": belief and belief.intent,
        "urgency": belief and belief.urgency,
        **(msgspec.structs.asdict(run.usage) if run.usage else {}),
    }
