"""Keeping an open page up to date with its call."""

import asyncio
from collections.abc import Iterable

from console.call.heading import Heading, heading_of
from console.call.history import history_of
from console.call.story import Story
from console.call.view import Viewpoint, view_of
from console.frame.live import Subject
from console.frame.page import Page
from control_plane.calls.store import CallStore
from control_plane.grading.standing_grade import grade_of
from control_plane.log.call_log import Erased
from control_plane.log.reader import last_seq
from control_plane.node import Node

_PAUSE_SECONDS = 0.05
_PAUSE_ONCE_GRADED_SECONDS = 0.5
# Stored text is escaped, so it cannot hold this.
_BETWEEN_REGIONS = "<!--region-->"


class Watching:
    """One viewer's stream."""

    def __init__(self, node: Node, page: Page, heading: Heading, around: str | None) -> None:
        self._node = node
        self._page = page
        self._store = CallStore(node.database, heading.call.account_id)
        self._call_id = heading.call.id
        self._history = history_of(node.database, heading.call.id)
        self._viewpoint = Viewpoint(around=around)
        self._shown: Story | None = None

    @property
    def subject(self) -> Subject:
        return Subject(("call", self._call_id), self._probe, _PAUSE_SECONDS)

    async def regions(self) -> Iterable[str]:
        """The parts of the timeline and the ledger are drawn only if they have changed."""
        try:
            if (row := await self._store.get(self._call_id)) is None:
                raise Erased
            view = await view_of(await heading_of(self._node, row), self._history, self._viewpoint)
        except Erased:
            return [await self._page.render("call/erased.html")]
        story, shown = view.story, self._shown
        self._shown = story
        drawn = await self._page.render(
            "call/changes.html",
            view=view,
            parts={at: rows for at, rows in story.parts.items() if not shown or shown.parts.get(at) != rows},
            has_new_facts=not shown or not story.facts or shown.facts != story.facts,
        )
        return drawn.split(_BETWEEN_REGIONS)

    async def _probe(self) -> int | None:
        if self._shown is not None and grade_of(self._shown.state) is not None:
            await asyncio.sleep(_PAUSE_ONCE_GRADED_SECONDS)
        return await last_seq(self._node.database, self._call_id)
