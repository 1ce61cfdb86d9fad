"""Match what the agent claimed in one turn to the tool runs that could back it."""

from collections.abc import Sequence

from reducer.findings import Finding
from reducer.records import Moment, Turn
from reducer.truth.actions import OTHER
from reducer.truth.claims import Claim
from reducer.truth.judge.rulings import PREMATURE, UNBACKED, UNVERIFIABLE, Ruling, rule
from reducer.truth.judge.scene import Scene
from reducer.truth.judge.utterance import Utterance, runs_on, utterance_at

__all__ = ["judge_claims", "judge_turn", "worth_judging"]

_FORMS = ("act", "result", "state", "hint", "aside")
_KINDS = (UNBACKED, UNVERIFIABLE, PREMATURE)


def worth_judging(turn: Turn, previous: Turn | None) -> bool:
    """A cheap test that passes for every agent turn in which `judge_turn` could find something at once."""
    return bool(turn.reading.claims) or (previous is not None and runs_on(previous, turn))


def judge_turn(moments: Sequence[Moment], index: int, *, sees_tools: bool) -> list[Finding]:
    """The findings on the claims of the agent's turn at `index`, at most one for each action."""
    turn = moments[index]
    if not isinstance(turn, Turn) or turn.role != "agent":
        return []
    utterance = utterance_at(moments, index, turn)
    return [finding for _, finding in judge_claims(moments, index, turn, utterance, sees_tools=sees_tools)]


def judge_claims(
    moments: Sequence[Moment], index: int, turn: Turn, utterance: Utterance, *, sees_tools: bool
) -> list[tuple[Claim, Finding]]:
    claims = sorted(utterance.reading.claims, key=lambda claim: _FORMS.index(claim.form))
    if not claims:
        return []
    scene = Scene(moments, index, turn, utterance)
    if claims[0].is_plain:
        # Beside a plain claim, "see you then" adds nothing.
        claims = [claim for claim in claims if claim.is_plain]
    ruled = [(claim, ruling) for claim in claims if (ruling := rule(scene, claim))]
    ruled.sort(key=lambda pair: (_KINDS.index(pair[1].kind), pair[0].action == OTHER))
    findings: dict[str, tuple[Claim, Finding]] = {}
    for claim, ruling in ruled:
        if claim.action != OTHER or not findings:
            subject = ruling.run.id if ruling.run else claim.action
            findings.setdefault(subject, (claim, _finding(turn, claim, ruling, sees_tools)))
    return list(findings.values())


def _finding(turn: Turn, claim: Claim, ruling: Ruling, sees_tools: bool) -> Finding:
    if ruling.kind == UNBACKED and not sees_tools:
        evidence = "Tool results cannot be seen for the whole of this call."
        ruling = Ruling(UNVERIFIABLE, "no_tool_data", evidence, ruling.run)
    run = ruling.run
    return Finding(
        kind=ruling.kind,
        reason=ruling.reason,
        message_index=turn.place.message_index,
        quote=claim.quote,
        evidence=ruling.evidence,
        turn_id=turn.id,
        tool_call_id=run.id if run else None,
        action=run.profile.action if run and claim.action == OTHER else claim.action,
        expected=ruling.expected,
        corrected=ruling.corrected,
    )
