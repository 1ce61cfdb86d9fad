"""What the address of the list may say."""

from datetime import tzinfo
from uuid import UUID

from pydantic import Field, field_validator

from adapters.registry import ADAPTERS
from console.frame.query import Day, Filters, end_of, start_of
from control_plane.calls.filters import CallBack, CallFilter, FalseClaim, Status
from control_plane.calls.search.query import Search
from reducer.judgement import Label

_FALSE_CLAIMS: dict[str | None, FalseClaim] = {"caught": "caught", "standing": "standing"}


class ListFilters(Filters):
    """`finding` is a kind of finding, or what became of a false claim. Both days are included."""

    q: str | None = None
    agent: UUID | None = None
    platform: str | None = None
    finding: str | None = None
    score_from: float | None = Field(default=None, ge=0, le=1)
    score_to: float | None = Field(default=None, ge=0, le=1)
    version: int | None = Field(default=None, ge=0, lt=2**31)
    since: Day | None = None
    until: Day | None = None
    label: Label | None = None
    status: Status | None = None
    call_back: CallBack | None = None
    test: bool = False

    @field_validator("platform")
    @classmethod
    def _known(cls, platform: str | None) -> str | None:
        if platform is not None and platform not in ADAPTERS:
            raise ValueError("there is no such platform")
        return platform

    def given(self) -> dict[str, object]:
        return self.model_dump(exclude_defaults=True)

    def wanted(self, zone: tzinfo) -> CallFilter:
        false_claim = _FALSE_CLAIMS.get(self.finding)
        return CallFilter(
            search=Search.of(self.q),
            provider=self.platform,
            finding=None if false_claim else self.finding,
            false_claim=false_claim,
            directive_version=self.version,
            since=start_of(self.since, zone) if self.since else None,
            until=end_of(self.until, zone) if self.until else None,
            is_test=self.test,
            **self.model_dump(include={"agent", "score_from", "score_to", "label", "status", "call_back"}),
        )


def in_the_api(wanted: CallFilter) -> dict[str, object]:
    """The same filters as the API's parameters."""
    named = vars(wanted) | {"q": wanted.search and wanted.search.text, "test": wanted.is_test or None}
    return {
        name: value
        for name, value in named.items()
        if value is not None and name not in ("search", "is_test")
    }
