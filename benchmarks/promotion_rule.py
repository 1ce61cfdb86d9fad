"""How often the promotion rule promotes and rolls back, in seeded trials whose truth is known.

    uv run python benchmarks/promotion_rule.py [--runs 5000] [--only WORDS] [--guard-level LEVEL]

Every trial runs through the product's own `Trials`, which is asked for a verdict after each call. Two
baselines see the same calls and look at the score alone: a mixture sequential test with a plug-in variance,
and a z-test that is looked at after each call. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import optimizer.rule
from optimizer.betting import Flags, Numbers
from optimizer.promotion import Evidence, resume
from optimizer.rule import Verdict

MARGIN = 0.05
MEANS = (0.5, 0.7, 0.85)

Verdicts = NDArray[np.int_]
Scores = Callable[[Generator, Flags, int], Numbers]
Completions = Callable[[Generator, Flags, Numbers], Flags]


def binary(mean: float, gain: float = 0.0) -> Scores:
    return lambda rng, is_canary, _: (rng.random(is_canary.size) < mean + gain * is_canary).astype(float)


def drifting(mean_at: Callable[[int], float]) -> Scores:
    return lambda rng, is_canary, call: binary(mean_at(call))(rng, is_canary, call)


def beta(a: float, b: float) -> Scores:
    return lambda rng, is_canary, _: rng.beta(a, b, is_canary.size)


def rare_disasters(rng: Generator, is_canary: Flags, call: int) -> Numbers:
    """Both arms average 0.95, but nineteen canary calls in twenty beat every control."""
    return np.where(is_canary, binary(0.95)(rng, is_canary, call), 0.95)


def independent(control: float, canary: float | None = None) -> Completions:
    rate = control if canary is None else canary
    return lambda rng, is_canary, _: rng.random(is_canary.size) < np.where(is_canary, rate, control)


def tied(rng: Generator, is_canary: Flags, scores: Numbers) -> Flags:
    return scores > 0.5


NO_WRITES = independent(0)


@dataclass(frozen=True)
class Cell:
    """`target` bounds the share of trials that end in `outcome` within `canary_calls`."""

    name: str
    scores: Scores
    completions: Completions
    target: tuple[float, float] | None
    outcome: Literal["promoted", "rolled_back"] = "promoted"
    canary_calls: int = 1000
    share: float = 0.2
    in_blocks: bool = False

    @property
    def title(self) -> str:
        return f"{self.name}, {'blocks' if self.in_blocks else f'coin {self.share}'}"


@dataclass(frozen=True)
class Ends:
    """Each trial's verdict, and its canary calls by then."""

    verdicts: Verdicts
    canary_calls: Numbers

    def note(self, verdicts: Verdicts, canary_calls: Numbers, is_running: Flags) -> None:
        is_open = is_running & (self.verdicts == Verdict.OPEN)
        np.copyto(self.verdicts, verdicts, where=is_open)
        np.copyto(self.canary_calls, canary_calls, where=is_open)

    def ended_in(self, outcome: str) -> Flags:
        rollbacks = [Verdict.SCORED_LOWER, Verdict.COMPLETED_FEWER]
        return np.isin(self.verdicts, [Verdict.PROMOTED] if outcome == "promoted" else rollbacks)

    def rate(self, outcome: str) -> float:
        return float(self.ended_in(outcome).mean())


class Baselines:
    """Both wait for ten calls in each arm, and have the rule's nominal levels."""

    def __init__(self, runs: int) -> None:
        self.calls, self.totals, self.squares = np.zeros((3, 2, runs))

    def add(self, is_canary: Flags, scores: Numbers) -> tuple[Verdicts, Verdicts]:
        arms = np.stack([is_canary, ~is_canary])
        self.calls += arms
        self.totals += arms * scores
        self.squares += arms * scores**2
        calls = np.maximum(self.calls, 2)
        means = self.totals / calls
        variance = ((self.squares / calls - means**2) / (calls - 1)).sum(axis=0)
        is_ready = (self.calls.min(axis=0) >= 10) & (variance > 1e-12)
        variance = np.maximum(variance, 1e-12)
        z = is_ready * (means[0] - means[1]) / np.sqrt(variance)
        kept = variance / (variance + 0.1**2)
        # Twice the two-sided mixture, which is near the one-sided one wherever it is large.
        mixture = np.sign(z) * np.maximum(0, np.log(2) + (np.log(kept) + (1 - kept) * z**2) / 2)
        quantile = NormalDist().inv_cdf
        return self._cut(mixture, np.log(20), -np.log(5)), self._cut(z, quantile(0.95), quantile(0.2))

    @staticmethod
    def _cut(statistic: Numbers, promote: float, roll_back: float) -> Verdicts:
        return (statistic >= promote) * Verdict.PROMOTED + (statistic <= roll_back) * Verdict.SCORED_LOWER


def traffic(cell: Cell, runs: int) -> Iterator[tuple[Flags, Numbers, Flags]]:
    """The next call of every trial, without end."""
    rng = np.random.default_rng(zlib.crc32(cell.title.encode()))
    block = round(1 / cell.share)
    for call in count():
        if call % block == 0:
            place = rng.integers(block, size=runs)
        is_canary = place == call % block if cell.in_blocks else rng.random(runs) < cell.share
        scores = cell.scores(rng, is_canary, call)
        yield is_canary, scores, cell.completions(rng, is_canary, scores)


def simulate(cell: Cell, runs: int, *, with_baselines: bool = False) -> list[Ends]:
    """The rule's ends, and then each baseline's."""
    trials, baselines = resume(Evidence(), runs), Baselines(runs)
    ends = [Ends(np.zeros(runs, dtype=int), np.zeros(runs)) for _ in range(3 if with_baselines else 1)]
    canary_calls = np.zeros(runs)
    for is_canary, scores, completed in traffic(cell, runs):
        is_running = canary_calls < cell.canary_calls
        if not any((is_running & (each.verdicts == Verdict.OPEN)).any() for each in ends):
            break
        canary_calls += is_canary
        verdicts = [trials.add(is_canary, scores, completed, share=cell.share, margin=MARGIN)]
        if with_baselines:
            verdicts += baselines.add(is_canary, scores)
        for each, verdict in zip(ends, verdicts, strict=True):
            each.note(verdict, canary_calls, is_running)
    return ends


def standard_cells() -> Iterator[Cell]:
    """An equal directive is tried with no write tools, where the guard does least to stop a promotion."""
    for mean in MEANS:
        worse, better = binary(mean, -0.15), binary(mean, 0.1)
        for cell in (
            Cell(f"equal at {mean}", binary(mean), NO_WRITES, (0, 0.05)),
            Cell(f"worse at {mean}", worse, independent(0.5), (0.9, 1), "rolled_back", 200),
            Cell(f"better at {mean}, half complete", better, independent(0.5), (0.8, 1)),
            Cell(f"better at {mean}, tied completions", better, tied, (0.8, 1)),
            Cell(f"better at {mean}, no writes", better, NO_WRITES, (0.8, 1)),
        ):
            yield cell
            yield replace(cell, in_blocks=True)


def hard_nulls() -> Iterator[Cell]:
    for name, scores in (
        ("at 0.99", binary(0.99)),
        ("at 0.05", binary(0.05)),
        ("with rare disasters", rare_disasters),
        ("and skewed", beta(5, 0.2)),
        ("and uniform", beta(1, 1)),
        ("and rising", drifting(lambda call: min(0.95, 0.3 + call / 2000))),
        ("and swinging", drifting(lambda call: 0.9 if call // 250 % 2 else 0.2)),
    ):
        yield Cell(f"equal {name}", scores, NO_WRITES, (0, 0.05))
    yield Cell("equal at 0.85", binary(0.85), NO_WRITES, (0, 0.05), share=0.5)
    yield Cell("equal at 0.85", binary(0.85), NO_WRITES, (0, 0.05), canary_calls=200, share=0.01)
    yield Cell("equal at 0.85 for long", binary(0.85), NO_WRITES, (0, 0.05), canary_calls=5000)


def guard_cells() -> Iterator[Cell]:
    flawless = binary(0.7, 0.3)
    yield Cell("idle where 0.5 complete", flawless, independent(0.5, 0), (0.99, 1), "rolled_back", 200)
    yield Cell("idle where 0.1 complete", flawless, independent(0.1, 0), (0.99, 1), "rolled_back")
    yield Cell("idle where 0.03 complete", flawless, independent(0.03, 0), None, "rolled_back")
    yield Cell("completions down by the margin", binary(0.7, 0.1), independent(0.5, 0.45), (0, 0.1))
    yield Cell("completions down by twice the margin", binary(0.7, 0.1), independent(0.5, 0.4), (0, 0.1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--only", default="", help="run the cells whose title has these words")
    guard = optimizer.rule.COMPLETES_ENOUGH
    parser.add_argument(
        "--guard-level", type=float, default=guard.level, help="try the guard at another level"
    )
    options = parser.parse_args()
    if not 0 < options.guard_level < 1:
        parser.error("--guard-level must be above 0 and below 1")
    optimizer.rule.COMPLETES_ENOUGH = replace(guard, level=options.guard_level)
    cells = [
        cell for cell in (*standard_cells(), *hard_nulls(), *guard_cells()) if options.only in cell.title
    ]
    if not cells or options.runs < 1:
        parser.error("--runs must be at least 1" if cells else f"no cell's title has {options.only!r}")
    print(f"{'':48} within  promoted  rolled back  median | plug-in  peeking")
    has_missed = False
    for cell in cells:
        rule, plug_in, peeking = simulate(cell, options.runs, with_baselines=True)
        lowest, highest = cell.target or (0, 1)
        is_met = lowest <= rule.rate(cell.outcome) <= highest
        has_missed |= not is_met
        median = np.median(np.where(rule.ended_in(cell.outcome), rule.canary_calls, np.inf))
        print(
            f"{cell.title:48} {cell.canary_calls:6} {rule.rate('promoted'):9.2%}"
            f" {rule.rate('rolled_back'):12.2%} {median:7.0f} | {plug_in.rate(cell.outcome):7.1%}"
            f" {peeking.rate(cell.outcome):8.1%}{'' if is_met else '  MISSED'}",
            flush=True,
        )
    return int(has_missed)


if __name__ == "__main__":
    sys.exit(main())
