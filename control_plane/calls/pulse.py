"""A cheap look at the calls that are likely to change, for pages that follow them."""

from collections.abc import Sequence
from typing import Final
from uuid import UUID

from control_plane.storage.database import Database

_STIRRING: Final = """
    FROM calls WHERE account_id = %(account)s AND id = ANY(
        %(also)s::uuid[]
        || ARRAY(SELECT id FROM calls WHERE status = 'live' AND account_id = %(account)s LIMIT 1000)
        || ARRAY(SELECT call_id FROM work ORDER BY due_at DESC LIMIT 500)
        || ARRAY(SELECT id FROM calls WHERE account_id = %(account)s ORDER BY created_at DESC LIMIT 100))
"""


async def stirring_calls(database: Database, account_id: UUID) -> list[UUID]:
    """The live calls, those that wait for a grade or other work, and the newest."""
    rows = await database.run(f"SELECT id {_STIRRING}", {"account": account_id, "also": []})
    return [call_id for (call_id,) in rows]


async def pulse(
    database: Database, account_id: UUID, also: Sequence[UUID] = (), *, of_every_event: bool = False
) -> object:
    """A value that changes with what a list shows of those calls, and of the calls in `also`."""
    return await database.run(
        f"""
        SELECT sum(hashtextextended(ROW(
            id, status, caller_number, score, label, finding_kinds, false_claims_caught,
            false_claims_standing, called_back_at, CASE WHEN %(every)s THEN last_seq END)::text, 0))
        {_STIRRING}""",
        {"account": account_id, "also": list(also), "every": of_every_event},
    )
