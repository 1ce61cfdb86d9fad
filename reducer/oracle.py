"""The oracle's runs as the log holds them, and what Σ keeps of them."""

from typing import Literal

from msgspec import Struct

from reducer.usage import Usage

# issued: a whisper was made. gated: the gate stopped the directive. quiet: the model proposed none.
Verdict = Literal["issued", "gated", "quiet", "failed"]
Urgency = Literal["low", "normal", "high", "emergency"]

MOST_NOTES = 50
# Well over all the turns and tool runs that the windows of Σ hold.
_MOST_ANSWERED = 256


class Belief(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A model's reading of the caller. It is for people and for the next run, and never enters a whisper."""

    identity: str | None = None
    intent: str | None = None
    emotion: str | None = None
    language: str | None = None
    urgency: Urgency = "normal"


class Directive(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the model proposed, in its own words. `guardrail` counts from 1 in the operator's list."""

    kind: str
    text: str = ""
    confidence: float
    guardrail: int | None = None


class OracleRun(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One run on the log up to `through_seq`, answering the turns and tool results named in `cues`.

    `reason` is a short code: the gate's rule, the kind of failure, or why an issued whisper has fixed
    wording. `detail` says it in words. `usage` is None if no request was made; it is also logged as a
    `model.used` event, which is the one to add up.
    """

    through_seq: int
    verdict: Verdict
    reason: str | None = None
    detail: str | None = None
    cues: tuple[str, ...] = ()
    belief: Belief | None = None
    directive: Directive | None = None
    whisper_id: str | None = None
    usage: Usage | None = None

    @property
    def failure(self) -> str | None:
        return self.reason if self.verdict == "failed" else None

    @property
    def confidence(self) -> float | None:
        return self.directive.confidence if self.directive else None

    @property
    def language(self) -> str | None:
        return self.belief.language if self.belief else None

    @property
    def emotion(self) -> str | None:
        return self.belief.emotion if self.belief else None


class OracleState(Struct, frozen=True, kw_only=True):
    """`answered` are the latest cues that have had their run, and `notes` the runs that made a whisper."""

    through_seq: int = 0
    runs: int = 0
    belief: Belief | None = None
    answered: tuple[str, ...] = ()
    notes: tuple[OracleRun, ...] = ()

    def after(self, run: OracleRun) -> "OracleState":
        return OracleState(
            through_seq=run.through_seq,
            runs=self.runs + 1,
            belief=run.belief or self.belief,
            answered=(*self.answered, *run.cues)[-_MOST_ANSWERED:],
            notes=(*self.notes, run)[-MOST_NOTES:] if run.whisper_id else self.notes,
        )
