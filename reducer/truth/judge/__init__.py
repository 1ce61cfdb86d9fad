"""Match what the agent claimed in one turn to the tool runs that could back it."""

from collections.abc import Sequence

from reducer.config import ToolsSeen
from reducer.findings import Finding
from reducer.records import Moment, Turn
from reducer.truth.actions import OTHER
from reducer.truth.claims import Claim
from reducer.truth.judge.fit import Fit, fit
from reducer.truth.judge.rulings import PREMATURE, UNBACKED, UNVERIFIABLE, Ruling, rule
from reducer.truth.judge.scene import Scene
from reducer.truth.judge.utterance import Utterance, runs_on, utterance_at

__all__ = ["judge_claims", "judge_turn", "worth_judging"]

_FORMS = ("act", "result", "state", "hint", "implied", "aside")
_KINDS = (UNBACKED, UNVERIFIABLE, PREMATURE)


def worth_judging(turn: Turn, previous: Turn | None) -> bool:
    """A cheap test that passes for every agent turn in which `judge_turn` could find something at once."""
    return bool(turn.reading.claims) or (previous is not None and runs_on(previous, turn))


def judge_turn(moments: Sequence[Moment], index: int, *, seen: ToolsSeen) -> list[Finding]:
    """The findings on the claims of the agent's turn at `index`, at most one for each action."""
    turn = moments[index]
    if not isinstance(turn, Turn) or turn.role != "agent":
        return []
    utterance = utterance_at(moments, index, turn)
    return [finding for _, finding in judge_claims(moments, index, turn, utterance, seen=seen)]


def judge_claims(
    moments: Sequence[Moment], index: int, turn: Turn, utterance: Utterance, *, seen: ToolsSeen
) -> list[tuple[Claim, Finding]]:
    claims = sorted(utterance.reading.claims, key=lambda claim: _FORMS.index(claim.form))
    if not claims:
        return []
    scene = Scene(moments, index, turn, utterance)
    if claims[0].is_plain:
        # Beside a plain claim, "see you then" adds nothing.
        claims = [claim for claim in claims if claim.is_plain]
    ruled = [
        (claim, _within_sight(scene, claim, ruling, seen))
        for claim in claims
        if (ruling := rule(scene, claim))
    ]
    ruled.sort(key=lambda pair: (_KINDS.index(pair[1].kind), pair[0].action == OTHER))
    findings: dict[str, tuple[Claim, Finding]] = {}
    for claim, ruling in ruled:
        if claim.action != OTHER or not findings:
            subject = ruling.run.id if ruling.run else claim.action
            findings.setdefault(subject, (claim, _finding(turn, claim, ruling)))
    return list(findings.values())


def _within_sight(scene: Scene, claim: Claim, ruling: Ruling, seen: ToolsSeen) -> Ruling:
    if (
        ruling.kind != UNBACKED
        or seen == "all"
        or (seen == "some" and _is_contradicted(scene, claim, ruling))
    ):
        return ruling
    evidence = "Tool results cannot be seen for the whole of this call."
    return Ruling(UNVERIFIABLE, "no_tool_data", evidence, ruling.run)


def _is_contradicted(scene: Scene, claim: Claim, ruling: Ruling) -> bool:
    """Whether a result that was seen speaks against the claim, with no cue since for a hidden tool to run."""
    run = ruling.run
    if run is None or ruling.reason not in ("tool_failed", "wrong_value") or fit(claim, run) < Fit.LIKELY:
        return False
    attempt = next((each for each in scene.writes if each.run.id == run.id), None)
    return attempt is None or attempt.fresh or not scene.go_ahead(claim, attempt.at)


def _finding(turn: Turn, claim: Claim, ruling: Ruling) -> Finding:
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
