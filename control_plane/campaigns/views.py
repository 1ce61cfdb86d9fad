"""Campaigns and contacts as the API shows them."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import Row

from adapters.plain_text import cell
from control_plane.campaigns.plan import Plan
from control_plane.campaigns.sheets import MAX_COLUMNS, BadRow
from control_plane.campaigns.store import ContactStatus, Outcome, Status, Tally

_EXPORTED = (
    *("phone", "status", "outcome", "detail", "attempts", "call_id", "last_dialled_at"),
    *("consent", "consent_at"),
)


class Progress(BaseModel):
    """`outcomes` counts the contacts that are done."""

    total: int
    waiting: int
    calling: int
    done: int
    outcomes: dict[Outcome, int]

    @classmethod
    def of(cls, tally: Tally) -> Self:
        statuses: Counter[str] = Counter()
        for (status, _), count in tally.items():
            statuses[status] += count
        return cls(
            total=tally.total(),
            waiting=statuses["waiting"],
            calling=statuses["calling"],
            done=statuses["done"],
            outcomes={
                outcome: count for (status, outcome), count in tally.items() if status == "done" and outcome
            },
        )


class CampaignView(Plan):
    id: UUID
    agent_id: UUID
    status: Status
    detail: str | None
    progress: Progress
    created_at: datetime

    @classmethod
    def of(cls, row: Row[Any], tally: Tally) -> Self:
        own = {name: getattr(row, name) for name in ("id", "agent_id", "status", "detail", "created_at")}
        return cls(**row.plan, **own, progress=Progress.of(tally))


class ContactView(BaseModel):
    phone: str
    status: ContactStatus
    outcome: Outcome | None
    detail: str | None
    attempts: int
    call_id: UUID | None
    last_dialled_at: datetime | None
    next_attempt_at: datetime | None
    time_zones: list[str]
    consent: str
    consent_at: datetime
    variables: dict[str, str]

    @classmethod
    def of(cls, row: Row[Any]) -> Self:
        next_attempt_at = row.due_at if row.status == "waiting" else None
        return cls(**row._asdict(), phone=row.number, call_id=row.last_call, next_attempt_at=next_attempt_at)


class RowNote(BaseModel):
    line: int | None
    entry: int | None
    cause: str

    @classmethod
    def all_of(cls, rows: Iterable[BadRow]) -> list[Self]:
        in_order = sorted(rows, key=lambda row: row.place.entry or row.place.line or 0)
        return [cls(line=row.place.line, entry=row.place.entry, cause=row.cause) for row in in_order]


def as_csv(rows: Sequence[Row[Any]]) -> str:
    """It begins with a byte-order mark, without which Excel misreads every accent."""
    names = [name for name, _ in Counter(name for row in rows for name in row.variables).most_common()]
    names = names[:MAX_COLUMNS]
    written = io.StringIO()
    table = csv.writer(written)
    table.writerow([*_EXPORTED, *(f"variable_{name}" if name in _EXPORTED else name for name in names)])
    for row in rows:
        shown = ContactView.of(row).model_dump(mode="json")
        cells = [*(shown[name] for name in _EXPORTED), *(row.variables.get(name) for name in names)]
        table.writerow("" if value is None else cell(str(value)) for value in cells)
    return f"\ufeff{written.getvalue()}"
