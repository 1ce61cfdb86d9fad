"""Every finding of truth in a whole call."""

from collections.abc import Sequence

from reducer.findings import Finding
from reducer.records import Moment, Turn
from reducer.truth.judge import judge_turn


def review(moments: Sequence[Moment], *, sees_tools: bool, ended: bool) -> list[Finding]:
    return [
        finding
        for index, moment in enumerate(moments)
        if isinstance(moment, Turn) and moment.role == "agent"
        for finding in judge_turn(moments, index, sees_tools=sees_tools)
    ]
