"""What the critic is told of an agent and of its earlier directives."""

from dataclasses import dataclass

from reducer.state import CallState


@dataclass(frozen=True, kw_only=True)
class Measured:
    """Supervised production calls. Versions ran at different times, so only a trial compares them fairly."""

    calls: int
    deterministic_score: float
    false_claim_rate: float
    completion_rate: float
    judged_calls: int
    judged_score: float | None


@dataclass(frozen=True)
class Earlier:
    """`version` is None for the time with no directive. `verdict` is the reason of its last trial."""

    version: int | None
    text: str
    status: str
    measured: Measured | None = None
    verdict: str | None = None


@dataclass(frozen=True)
class Reading:
    """One graded call. `remarks` are the judge's, and `cited` the turns that it named."""

    state: CallState
    score: float
    source: str
    remarks: tuple[str, ...] = ()
    cited: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Brief:
    """`instructions` is what we know of the operator's own prompt. The critic cannot change it."""

    name: str
    max_characters: int
    metric: str = "deterministic_score"
    objective: str | None = None
    criteria: tuple[str, ...] = ()
    guardrails: tuple[str, ...] = ()
    instructions: str = ""

    def operators_words(self) -> str:
        return "\n".join(
            (self.name, self.objective or "", *self.criteria, *self.guardrails, self.instructions)
        )
