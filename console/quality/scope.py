"""Which calls a page of this section is about, as its address says."""

from dataclasses import dataclass, replace
from typing import Annotated
from urllib.parse import urlencode
from uuid import UUID

from fastapi import Depends, Query
from pydantic import Field

from console.frame.page import PageDep
from console.frame.query import Day, Filters, Roster, RosterDep, end_of, start_of
from control_plane.agents.agent import Agent
from control_plane.directives.store import MOST_VERSIONS, DirectiveStore
from control_plane.grading.routes import check_agent
from control_plane.grading.selection import Review, Selection
from control_plane.web.dependencies import AccountId, NodeDep
from grading.ssr.table import BUCKETS
from reducer.judgement import JUDGE, Label, ScoreSource

SOURCES = {"deterministic": "Checks on tools", "judged": "The judge"}


class QualityFilters(Filters):
    agent: UUID | None = None
    since: Day | None = None
    until: Day | None = None
    criterion: str | None = Field(default=None, max_length=2000)
    version: int | None = Field(default=None, ge=0, le=MOST_VERSIONS)
    source: ScoreSource | None = None
    label: Label | None = None
    bucket: int | None = Field(default=None, ge=0, lt=BUCKETS)
    review: Review | None = None
    graded: bool | None = None


@dataclass(frozen=True)
class Scope:
    """`whole` is what figures are about. `listed` is the part of it that a list of calls is narrowed to."""

    filters: QualityFilters
    whole: Selection
    roster: Roster
    versions: list[int]
    has_judge: bool

    @property
    def listed(self) -> Selection:
        asked = self.filters
        return replace(
            self.whole, label=asked.label, bucket=asked.bucket, review=asked.review, is_graded=asked.graded
        )

    @property
    def agents(self) -> list[Agent]:
        return [each for each in self.roster.agents.values() if self.filters.agent in (None, each.id)]

    @property
    def is_filtered(self) -> bool:
        return self.listed != Selection(dated_by="start")

    @property
    def can_judge(self) -> bool:
        return any(
            each.definition.grading.enabled and bool(each.definition.objective or each.definition.criteria)
            for each in self.agents
        )

    def agent_choices(self) -> list[tuple[UUID, str]]:
        chosen = self.filters.agent
        is_deleted = chosen is not None and chosen not in self.roster.agents
        return self.roster.choices() + ([(chosen, "Deleted agent")] if chosen and is_deleted else [])

    def criterion_choices(self) -> list[tuple[str, str]]:
        names = [each.name for agent in self.agents for each in agent.definition.named_criteria()]
        return [(name, name) for name in dict.fromkeys([*names, self.filters.criterion]) if name]

    def version_choices(self) -> list[tuple[int, str]]:
        numbers = dict.fromkeys([*self.versions, self.filters.version or 0, 0])
        return [(number, f"Version {number}" if number else "No directive") for number in numbers]

    def source_choices(self) -> list[tuple[str, str]]:
        return list(SOURCES.items())

    def url(self, path: str, /, **changes: object) -> str:
        """Another page of the section, about the same calls."""
        kept = self.filters.model_dump(include={"agent", "since", "until", "criterion", "version", "source"})
        return _address(f"/console/quality{path}", kept | changes)

    def export_url(self, selection: Selection, file_format: str) -> str:
        query = {
            **{name: getattr(selection, name) for name in _AS_THE_API_NAMES_THEM},
            "since": selection.since and selection.since.isoformat(),
            "until": selection.until and selection.until.isoformat(),
            "dated_by": selection.dated_by,
            "graded": selection.is_graded,
            "format": file_format,
        }
        return _address("/console/api/v1/reports/export", query)


_AS_THE_API_NAMES_THEM = ("agent", "criterion", "directive_version", "source", "label", "bucket", "review")


def _address(path: str, query: dict[str, object]) -> str:
    encoded = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{path}?{encoded}" if encoded else path


async def _scope(
    node: NodeDep,
    account_id: AccountId,
    page: PageDep,
    roster: RosterDep,
    filters: Annotated[QualityFilters, Query()],
) -> Scope:
    await check_agent(node, account_id, filters.agent)
    whole = Selection(
        agent=filters.agent,
        criterion=filters.criterion,
        directive_version=filters.version,
        since=start_of(filters.since, page.zone) if filters.since else None,
        until=end_of(filters.until, page.zone) if filters.until else None,
        dated_by="start",
        source=filters.source,
    )
    scope = Scope(filters, whole, roster, [], JUDGE in node.models.roles)
    if len(scope.agents) != 1:
        # Each agent numbers its own versions.
        return scope
    rows = await DirectiveStore(node.database, scope.agents[0]).versions()
    return replace(scope, versions=[row.version for row in rows])


ScopeDep = Annotated[Scope, Depends(_scope)]
