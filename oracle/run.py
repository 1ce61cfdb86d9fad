"""One run: ask the model about Σ, then rule on its answer against Σ as it has become."""

from msgspec.structs import replace

from inference.models import ModelFailure, Models
from oracle import gate
from oracle.answer import OracleAnswer, belief_of, directive_of, fit_to_store
from oracle.brief import Brief
from oracle.prompt import messages
from reducer.cues import new_keys, unanswered
from reducer.decisions import Decision, note
from reducer.oracle import OracleRun
from reducer.redaction.personal.masks import holds_mask
from reducer.state import CallState

_MOST_TOKENS = 600
_LONGEST_CAUSE = 300
_TTL_SECONDS = 10.0
_MASKED = "it holds a mask, which the agent could take for the detail itself"


async def consult(models: Models, state: CallState, brief: Brief) -> OracleRun:
    """The model's one answer to every waiting cue. Its directive has yet to pass the gate."""
    try:
        answer = await models.ask(
            "oracle",
            messages(state, brief),
            OracleAnswer,
            deadline=brief.limits.deadline_seconds,
            max_tokens=_MOST_TOKENS,
        )
    except ModelFailure as failure:
        return replace(failed(state, failure.kind, str(failure)), usage=failure.usage)
    return OracleRun(
        through_seq=state.seq,
        verdict="quiet",
        cues=new_keys(state),
        belief=belief_of(answer.value),
        directive=directive_of(answer.value),
        usage=answer.usage,
    )


def failed(state: CallState, reason: str, cause: str) -> OracleRun:
    """A run that gave no answer. Its cues are spent all the same, so nothing is asked twice."""
    detail = fit_to_store(cause, _LONGEST_CAUSE)
    return OracleRun(
        through_seq=state.seq, verdict="failed", reason=reason, detail=detail, cues=new_keys(state)
    )


def conclude(run: OracleRun, state: CallState, brief: Brief, now: float) -> tuple[OracleRun, Decision | None]:
    """The run with the gate's verdict, and the whisper to issue if there is one."""
    if (directive := run.directive) is None:
        return run, None
    if holds_mask(directive.text):
        return replace(run, verdict="gated", reason="masked_detail", detail=_MASKED), None
    has_moved_on = any(set(run.cues).isdisjoint(cue.keys) for cue in unanswered(state))
    ruling = gate.rule(directive, state, brief, now=now, has_moved_on=has_moved_on)
    run = replace(run, reason=ruling.reason, detail=ruling.detail)
    if ruling.text is None:
        return replace(run, verdict="gated"), None
    return replace(run, verdict="issued"), Decision(
        source="oracle",
        reason=directive.kind,
        subject=f"oracle:{run.through_seq}",
        text=note(ruling.text),
        ttl_seconds=_TTL_SECONDS,
        language=run.language,
        confidence=run.confidence,
        emotion=run.emotion,
    )
