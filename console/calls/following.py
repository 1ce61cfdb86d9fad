"""Keeping the first page of a list up to date without searching every call again."""

from collections.abc import Iterable
from functools import partial
from uuid import UUID

from console.frame.live import Subject
from console.frame.query import Roster
from control_plane.calls.filters import CallFilter
from control_plane.calls.listing import ListedCall
from control_plane.calls.pulse import pulse, stirring_calls
from control_plane.calls.store import CallRow, CallStore
from control_plane.node import Node
from control_plane.storage.database import Database

_PAUSE = 0.1
# Any turn of any live call may bring a match, so a search is looked at less often.
_PAUSE_OF_A_SEARCH = 0.2


class FirstPage:
    """It holds up to `size` rows. Once `start` has found them, only calls that stir can join them."""

    def __init__(self, database: Database, account_id: UUID, wanted: CallFilter, size: int) -> None:
        self._database = database
        self._account_id = account_id
        self._store = CallStore(database, account_id)
        self._wanted = wanted
        self._size = size
        self._rows: list[CallRow] = []
        self._stirred: list[UUID] = []

    async def start(self) -> Subject:
        self._stirred = await stirring_calls(self._database, self._account_id)
        self._rows = await self._store.page(self._wanted, None, self._size)
        quiet = tuple(row.id for row in self._rows if row.id not in self._stirred)
        is_search = self._wanted.search is not None
        return Subject(
            ("calls", self._account_id, quiet, is_search),
            partial(pulse, self._database, self._account_id, quiet, of_every_event=is_search),
            _PAUSE_OF_A_SEARCH if is_search else _PAUSE,
        )

    async def rows(self) -> list[CallRow]:
        stirring = await stirring_calls(self._database, self._account_id)
        # A call that has just been graded stirs no more, and may only now match.
        candidates = [*stirring, *self._stirred, *(row.id for row in self._rows)]
        rows = await self._store.page_among(self._wanted, candidates, self._size)
        if len(self._rows) == self._size and not _reaches(rows, self._rows[-1], self._size):
            rows = await self._store.page(self._wanted, None, self._size)
        self._rows, self._stirred = rows, stirring
        return rows


async def with_newcomers(node: Node, roster: Roster, calls: Iterable[ListedCall]) -> Roster:
    """A call may come from an agent that was made after the page was opened."""
    unknown = {call.agent_id for call in calls} - roster.agents.keys()
    found = await node.agents.load(list(unknown)) if unknown else []
    return Roster(roster.agents | {agent.id: agent for agent in found if not agent.deleted})


def _reaches(rows: list[CallRow], last: CallRow, size: int) -> bool:
    """Whether the page is full before `last`, past which there may be calls that were not looked at."""
    return len(rows) == size and rows[-1].created_at >= last.created_at
