"""Every finding of truth in a whole call."""

from collections.abc import Sequence

from reducer.config import ToolsSeen
from reducer.findings import Finding
from reducer.records import Moment, Returned, Turn
from reducer.truth.claims import Claim, Remark
from reducer.truth.control_text import control_text_spoken
from reducer.truth.corrections import with_correction
from reducer.truth.duplicates import duplicate_writes
from reducer.truth.judge import judge_claims
from reducer.truth.judge.scene import MOMENTS_AHEAD
from reducer.truth.judge.utterance import utterance_at
from reducer.truth.lookups import check_read_back
from reducer.truth.unverified import unverified

_MOMENTS_BEHIND = 80
_MOST_OLDER_TOOLS = 32


def review(moments: Sequence[Moment], *, seen: ToolsSeen, ended: bool) -> list[Finding]:
    findings: list[Finding] = []
    undertakings: list[tuple[int, Turn, Claim | Remark]] = []
    # Each turn is judged in a bounded window, led by the last success of each tool that has left it.
    older: dict[str, Moment] = {}
    for index, moment in enumerate(moments):
        start = max(0, index - _MOMENTS_BEHIND)
        if start:
            _keep_success(older, moments[start - 1])
        if not isinstance(moment, Turn) or moment.role != "agent":
            continue
        utterance = utterance_at(moments, index, moment)
        undertakings += [(index, moment, promise) for promise in utterance.reading.promises]
        if utterance.reading.claims:
            window = [*older.values(), *moments[start : index + 1 + MOMENTS_AHEAD]]
            at = len(older) + index - start
            for claim, finding in judge_claims(window, at, moment, utterance, seen=seen):
                findings.append(with_correction(finding, claim, moments, index))
                if finding.reason == "tool_missing" and finding.tool_call_id is None:
                    undertakings.append((index, moment, claim))
        if seen == "all":
            findings += check_read_back(moments, index)
        if control_text := control_text_spoken(moment):
            findings.append(control_text)
    findings += duplicate_writes(moments)
    if ended and seen != "none":
        left_open = unverified(moments, undertakings)
        findings += [each for each in left_open if seen == "all" or each.reason == "tool_failed"]
    return findings


def _keep_success(older: dict[str, Moment], moment: Moment) -> None:
    if isinstance(moment, Returned) and moment.run.outcome == "succeeded":
        older.pop(moment.run.name, None)
        older[moment.run.name] = moment
        if len(older) > _MOST_OLDER_TOOLS:
            lookups = (
                name
                for name, each in older.items()
                if isinstance(each, Returned) and not each.run.profile.writes
            )
            del older[next(lookups, next(iter(older)))]
