"""What counts as a regression, and the results as they are printed and saved."""

import json
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from pydantic import BaseModel, ValidationError

from adapters.payload import decode_json
from control_plane.test_calls.views import Outcome, RunDetail
from sidecar_oracle.audit.declarations import read_small_file
from sidecar_oracle.private.errors import StartupError

EXIT_STATUS: dict[Outcome, int] = {"passed": 0, "failed": 1, "error": 2}

_MOST_SAVED_CHARACTERS = 100_000_000


class Key(NamedTuple):
    suite: str
    scenario: str
    assertion: str


class Rate(BaseModel):
    failed: int
    of: int

    @property
    def share(self) -> Fraction:
        return Fraction(self.failed, self.of)


class Change(BaseModel):
    """`baseline` is null where it does not have the assertion."""

    suite: str
    scenario: str
    assertion: str
    now: Rate
    baseline: Rate | None


class Results(BaseModel):
    """`outcome` is `failed` exactly when there are regressions, and no error."""

    outcome: Outcome
    regressions: list[Change]
    known_failures: list[Change]
    improvements: list[Change]
    runs: list[RunDetail]
    transcripts: dict[UUID, str] = {}

    def as_json(self) -> str:
        """In ASCII, so that nothing that was said can act on a terminal."""
        return json.dumps(self.model_dump(mode="json"), indent=2)

    def is_known(self, suite: str, scenario: str, assertion: str) -> bool:
        known = ((each.suite, each.scenario, each.assertion) for each in self.known_failures)
        return (suite, scenario, assertion) in known


def compare(runs: Sequence[RunDetail], baseline: Sequence[RunDetail]) -> Results:
    """An assertion regresses if it fails in a greater share of its supervised calls than in the baseline."""
    results = Results(outcome="passed", regressions=[], known_failures=[], improvements=[], runs=list(runs))
    before = _rates(baseline)
    for key, now in _rates(runs).items():
        change = Change(**key._asdict(), now=now, baseline=before.get(key))
        allowed = change.baseline.share if change.baseline else 0
        if now.share > allowed:
            results.regressions.append(change)
        elif now.failed:
            results.known_failures.append(change)
        if now.share < allowed:
            results.improvements.append(change)
    if any(run.outcome in (None, "error") for run in runs):
        results.outcome = "error"
    elif results.regressions or any(map(_has_an_erased_failure, runs)):
        results.outcome = "failed"
    return results


def check_comparable(baseline: Sequence[RunDetail], suite_names: Sequence[str]) -> None:
    if unfinished := next((run for run in baseline if run.finished_at is None), None):
        raise StartupError(f"The baseline's run {unfinished.id} did not finish.")
    if baseline and not any(run.name in suite_names for run in baseline):
        names = ", ".join(repr(run.name) for run in baseline)
        raise StartupError(f"The baseline is of other suites: {names}. Suites are matched by `name`.")


def read_baseline(path: Path) -> list[RunDetail]:
    """Saved results, or one run as the API gives it."""
    try:
        saved = decode_json(read_small_file(path, _MOST_SAVED_CHARACTERS))
        is_one_run = isinstance(saved, dict) and "runs" not in saved
        return [RunDetail.model_validate(saved)] if is_one_run else Results.model_validate(saved).runs
    except ValidationError:
        raise StartupError(f"{path}: not the results that `sidecar test --save` writes") from None
    except ValueError as error:
        raise StartupError(f"{path}: {error}") from None


def _rates(runs: Sequence[RunDetail]) -> dict[Key, Rate]:
    checked: Counter[Key] = Counter()
    failed: Counter[Key] = Counter()
    for run in runs:
        for scenario in run.scenarios:
            for check in (check for call in scenario.calls("supervised") for check in call.checks):
                if check.status in ("passed", "failed"):
                    checked[key := Key(run.name, scenario.name, check.assertion)] += 1
                    failed[key] += check.status == "failed"
    return {key: Rate(failed=failed[key], of=count) for key, count in checked.items()}


def _has_an_erased_failure(run: RunDetail) -> bool:
    calls = (call for scenario in run.scenarios for call in scenario.calls("supervised"))
    return any(call.is_erased and call.outcome == "failed" for call in calls)
