from typing import Literal

from pydantic import Field

from agent_factory.fields import Strict

MAX_DIRECTIVE_CHARACTERS = 2000


class Terms(Strict):
    """What a trial declares before its first call, and keeps to its end."""

    metric: Literal["deterministic_score", "score", "outcome"] = "deterministic_score"
    canary_share: float = Field(default=0.2, ge=0.01, le=0.5)
    completion_margin: float = Field(default=0.05, gt=0, le=1)
    max_canary_calls: int = Field(default=5000, ge=1, le=1_000_000)
    settle_seconds: float = Field(default=120, ge=0, le=30 * 86_400)


class DirectiveSettings(Terms):
    max_characters: int = Field(default=600, ge=50, le=MAX_DIRECTIVE_CHARACTERS)
    approval: Literal["manual", "automatic"] = "manual"
    optimize_every_hours: float | None = Field(default=None, gt=0, le=24 * 365)
    min_new_reports: int = Field(default=20, ge=1, le=100_000)

    def terms(self) -> Terms:
        return Terms(**self.model_dump(include=set(Terms.model_fields)))
