"""An agent's `oracle` settings."""

from collections.abc import Sequence

from pydantic import Field

from agent_factory.fields import Strict
from oracle.brief import Brief, Kind, Limits, Wording
from reducer.oracle import MOST_NOTES

_DEFAULTS = Limits()


class OracleSettings(Strict):
    """The oracle runs if it is enabled and the deployment has a model for it."""

    enabled: bool = True
    min_confidence: float = Field(default=_DEFAULTS.min_confidence, ge=0, le=1)
    max_characters: int = Field(default=_DEFAULTS.max_characters, ge=40, le=600)
    kinds: list[Kind] = Field(default=list(_DEFAULTS.kinds), min_length=1, max_length=len(_DEFAULTS.kinds))
    cooldown_seconds: float = Field(default=_DEFAULTS.cooldown_seconds, ge=0, le=3600)
    max_per_call: int = Field(default=_DEFAULTS.max_per_call, ge=0, le=MOST_NOTES)
    wording: Wording = _DEFAULTS.wording
    deadline_seconds: float = Field(default=_DEFAULTS.deadline_seconds, ge=0.5, le=300)

    def brief(self, objective: str | None, guardrails: Sequence[str]) -> Brief:
        limits = Limits(kinds=tuple(self.kinds), **self.model_dump(exclude={"enabled", "kinds"}))
        return Brief(objective=objective, guardrails=tuple(guardrails), limits=limits)
