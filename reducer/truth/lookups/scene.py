"""What the agent had before it when it spoke."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reducer.findings import Finding
from reducer.records import Called, Moment, ToolRun, Turn
from reducer.truth.tool_names import without_accents
from reducer.truth.values.comparison import RunValues
from reducer.truth.values.languages import LONGEST_SPEECH, plain_speech
from reducer.truth.values.model import Value
from reducer.truth.values.topics import values_in

_MOMENTS_SEEN = 60
_LONGEST_QUOTE = 300


@dataclass
class Scene:
    """`lookups` are those that the turn answers, newest first. `is_fresh`: no caller turn came between."""

    turn: Turn
    lookups: list[ToolRun]
    earlier_runs: list[ToolRun]
    earlier_turns: list[Turn]
    is_fresh: bool

    @cached_property
    def words(self) -> str:
        return without_accents(self.turn.text[:LONGEST_SPEECH].lower()).replace("’", "'")

    @cached_property
    def speech(self) -> str:
        return plain_speech(self.turn.text, self.turn.language)

    @cached_property
    def stated(self) -> list[Value]:
        return values_in(self.speech)

    @cached_property
    def sources(self) -> list[RunValues]:
        """Every recent run that the agent could be quoting, newest first."""
        return [RunValues(run) for run in self.lookups + self.earlier_runs if has_content(run)]

    def finding(self, kind: str, reason: str, run: ToolRun, expected: str | None = None) -> Finding:
        return Finding(
            kind=kind,
            reason=reason,
            message_index=self.turn.place.message_index,
            quote=self.turn.text[:_LONGEST_QUOTE],
            evidence=f"{run.name} returned: {run.evidence.summary if run.evidence else ''}",
            turn_id=self.turn.id,
            tool_call_id=run.id,
            action=run.profile.action,
            expected=expected,
        )


def has_content(run: ToolRun) -> bool:
    return run.evidence is not None and run.outcome != "failed" and not run.evidence.empty


def scene_at(moments: Sequence[Moment], index: int, turn: Turn) -> Scene | None:
    """None unless the turn follows lookups that have all returned, with no write among them."""
    scene = Scene(turn, [], [], [], is_fresh=True)
    returned: set[str] = set()
    caller_turns, is_gathering = 0, True
    for at in range(index - 1, max(index - _MOMENTS_SEEN, 0) - 1, -1):
        moment = moments[at]
        if isinstance(moment, Turn):
            scene.earlier_turns.append(moment)
            if moment.role == "caller" and scene.lookups:
                is_gathering = False
            elif moment.role == "caller":
                caller_turns += 1
                scene.is_fresh = False
                if caller_turns > 1:
                    return None
        elif isinstance(moment, Called):
            if is_gathering and moment.run.id not in returned:
                return None
        else:
            run = moment.run
            returned.add(run.id)
            if not is_gathering or run.profile.plumbing:
                scene.earlier_runs.append(run)
            elif run.profile.writes or run.outcome == "pending":
                return None
            else:
                scene.lookups.append(run)
    return scene if scene.lookups else None
