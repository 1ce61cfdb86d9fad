"""Taking calls' words out of a run. Its figures stay, since they may have cost money and quote nobody."""

from collections.abc import Callable, Set
from typing import Any

import msgspec
from msgspec.structs import replace

from memory.evaluation.comparison import Report, Trial
from memory.evaluation.judging import Verdict

ERASED = "[erased]"


def quoted_calls(report: Report) -> list[str]:
    return sorted({*(case.id for case in report.cases), *(trial.call for trial in report.trials)} - {ERASED})


def calls_where(report: Report, holds: Callable[[Any], bool]) -> set[str]:
    """`holds` is asked about each case and trial, as decoded JSON."""
    parts = [*((case.id, case) for case in report.cases), *((trial.call, trial) for trial in report.trials)]
    return {name for name, part in parts if holds(msgspec.json.decode(msgspec.json.encode(part)))}


def without(report: Report, names: Set[str]) -> Report:
    kept = [place for place, case in enumerate(report.cases) if case.id not in names]
    moved_to: dict[int | None, int] = {place: now for now, place in enumerate(kept)}
    trials = [
        _emptied(trial)
        if trial.call in names or (trial.case is not None and trial.case not in moved_to)
        else replace(trial, case=moved_to.get(trial.case))
        for trial in report.trials
    ]
    return replace(report, cases=[report.cases[place] for place in kept], trials=trials)


def _emptied(trial: Trial) -> Trial:
    verdicts = [
        Verdict(remembers=each.remembers, answer=each.answer and ERASED, problem=each.problem and ERASED)
        for each in trial.verdicts
    ]
    return replace(trial, call=ERASED, question=ERASED, verdicts=verdicts, case=None, probe=None, sent=None)
