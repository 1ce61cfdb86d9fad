"""Each account's numbers that must not be dialled."""

from uuid import UUID

from control_plane.storage.database import Database


async def is_on_do_not_call_list(database: Database, account_id: UUID, number: str) -> bool:
    """`number` is in E.164 form."""
    return bool(
        await database.run(
            "SELECT true FROM do_not_call WHERE account_id = %(account)s AND number = %(number)s",
            {"account": account_id, "number": number},
        )
    )
