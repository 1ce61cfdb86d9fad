"""An uploaded run, checked so that everything in it can be shown."""

from typing import Any

import msgspec
from msgspec.structs import replace

from adapters.base import Malformed
from adapters.payload import decode_json
from control_plane.memory_evaluations.limits import MOST_VERDICTS
from control_plane.memory_evaluations.masking import masked
from control_plane.web.problems import Problem
from memory.evaluation.cases import check_probes
from memory.evaluation.comparison import Report, Trial

_WANTED = "what `sidecar eval memory --format json` prints"
_LARGEST_FIGURE = 10**12
_MOST_SUMMARY_BYTES = 2**16


def read_run(body: bytes) -> Report:
    """With card numbers masked. It also takes what `GET` gives for a stored run. Heavy: use a thread."""
    try:
        given = decode_json(body)
    except Malformed as error:
        raise Malformed(f"this is not {_WANTED} ({error})") from None
    if isinstance(given, dict):
        given = given.get("report", given)
    try:
        report = msgspec.convert(given, Report)
        _check(report)
    except (msgspec.ValidationError, ValueError) as error:
        raise Problem(422, f"this is not {_WANTED} ({str(error)[:200]})") from None
    return masked(report)


def _check(report: Report) -> None:
    if not report.trials:
        raise ValueError("it has no trials")
    if set(report.arms) != {trial.arm for trial in report.trials}:
        raise ValueError("its arms are not those of its trials")
    summary = replace(report, trials=[], cases=[])
    if len(msgspec.json.encode(summary)) > _MOST_SUMMARY_BYTES:
        raise ValueError(f"beside its trials and cases it has more than {_MOST_SUMMARY_BYTES // 1024} KiB")
    _check_figures([msgspec.to_builtins(summary), [trial.tokens for trial in report.trials]])
    for case in report.cases:
        check_probes(case.messages, case.probes)
    for number, trial in enumerate(report.trials):
        if len(trial.verdicts) > MOST_VERDICTS:
            raise ValueError(f"trials[{number}] has more than {MOST_VERDICTS} verdicts")
        if not _is_in_its_case(trial, report):
            raise ValueError(f"trials[{number}] names a case, a probe or a message that is not there")


def _check_figures(value: Any) -> None:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _check_figures(each)
    elif isinstance(value, int | float) and not 0 <= value <= _LARGEST_FIGURE:
        raise ValueError("one of its figures is negative or too large")


def _is_in_its_case(trial: Trial, report: Report) -> bool:
    if trial.case is None or trial.probe is None or trial.sent is None:
        return (trial.case, trial.probe, trial.sent) == (None, None, None)
    if not 0 <= trial.case < len(report.cases):
        return False
    case = report.cases[trial.case]
    runs = [piece for piece in trial.sent if isinstance(piece, tuple)]
    return (
        0 <= trial.probe < len(case.probes)
        and all(0 <= first <= last < len(case.messages) for first, last in runs)
        and sum(last - first + 1 for first, last in runs) <= len(case.messages)
    )
