"""A model's judgement of a call, where it stands, and what people have said of it."""

from typing import Final, Literal

from msgspec import Struct

Label = Literal["poorly", "ok", "good", "great", "perfectly"]
JudgeStatus = Literal["due", "failed", "done"]
ScoreSource = Literal["deterministic", "judged"]

JUDGE: Final = "judge"
# The cursor in which a test call may carry its own objective and criteria.
RUBRIC = "rubric"


class Verdict(Struct, frozen=True, kw_only=True):
    label: Label
    turn_ids: tuple[str, ...]
    reason: str


class Vote(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One question to the judge: the overall label that it gave, or why its reply did not count."""

    label: Label | None = None
    failure: str | None = None


class Judgement(Struct, frozen=True, kw_only=True):
    """`replies` has one entry for each of `votes`. `version` names the prompt and the table."""

    overall: Verdict
    criteria: dict[str, Verdict]
    score: float
    prompt: tuple[dict[str, str], ...]
    replies: tuple[str, ...]
    version: str
    model: str
    votes: tuple[Vote, ...] = ()

    def labels(self) -> dict[str | None, Label]:
        """By criterion, with the overall one under None."""
        return {None: self.overall.label} | {name: verdict.label for name, verdict in self.criteria.items()}


class JudgeFailure(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: str
    cause: str
    replies: tuple[str, ...] = ()


class Overruling(Struct, frozen=True, kw_only=True):
    """A person's label, for a criterion or else overall. It may be the same as the judge's."""

    criterion: str | None
    label: Label
    reason: str
    by: str | None
    at: float


class Judging(Struct, frozen=True, kw_only=True):
    """`status` is None where the deterministic score stands.

    `basis` is a digest of the conversation to be judged, and `criteria` the names to be judged on.
    `labels_by_judge` keeps what each version and model made of that conversation.
    `billed` counts the requests to `billed_model` that may have cost money, since a person last asked.
    """

    status: JudgeStatus | None = None
    judgement: Judgement | None = None
    overrulings: dict[str | None, Overruling] = {}
    basis: str | None = None
    criteria: tuple[str, ...] = ()
    next_try_at: float | None = None
    failure: JudgeFailure | None = None
    failures: int = 0
    failed_at: float | None = None
    billed: int = 0
    billed_model: str | None = None
    labels_by_judge: dict[tuple[str, str], dict[str | None, Label]] = {}

    @property
    def is_owed(self) -> bool:
        return self.status in ("due", "failed")
