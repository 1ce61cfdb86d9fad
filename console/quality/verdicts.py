"""What an interval allows us to say, and no more."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["score", "rate", "value"]
Verdict = Literal["too_few", "unclear", "better", "worse", "differs"]


@dataclass(frozen=True)
class Measure:
    """`better` is None for one that is only a check on another."""

    title: str
    meaning: str
    unit: Unit
    better: Literal["higher", "lower"] | None

    def verdict(self, interval: tuple[float, float] | None) -> Verdict:
        if interval is None:
            return "too_few"
        low, high = interval
        if low <= 0 <= high:
            return "unclear"
        if self.better is None:
            return "differs"
        return "better" if (low > 0) == (self.better == "higher") else "worse"


LIFT = {
    "score": Measure("Score", "From the checks on tools. The judge's is not used.", "score", "higher"),
    "false_claim_rate": Measure("False claims", "Calls with one, corrected or not.", "rate", "lower"),
    "standing_false_claim_rate": Measure(
        "False claims left standing", "Calls with one that was never corrected.", "rate", "lower"
    ),
    "completion_rate": Measure(
        "Completions", "Calls in which a tool verified that something was done.", "rate", "higher"
    ),
    "outcome": Measure("Outcome", "What you reported each call to be worth.", "value", "higher"),
    "outcome_posted_rate": Measure(
        "Calls with an outcome", "A difference here is a reason to distrust the outcome.", "rate", None
    ),
}
PAIRED = {
    "pass_rate": Measure("Calls that passed", "Every assertion held.", "rate", "higher"),
    "score": LIFT["score"],
}
