"""The agent has claimed a success that no tool result backs.

A false alarm makes an honest agent retract a real booking. So where a result could still be on its way,
the turn is held and judged again when a tick releases it.
"""

import re
from collections.abc import Iterator, Sequence

from reducer.decisions import Decision, note
from reducer.dismissals import with_dismissals
from reducer.findings import Finding
from reducer.fold.speech import turn_before
from reducer.records import Called, Moment, Returned, ToolRun, Turn
from reducer.reflexes.wording import tool_name
from reducer.state import CallState
from reducer.timeline import recent_timeline
from reducer.truth.judge import judge_turn, worth_judging

_ANOTHER_TRY = re.compile(
    r"\b(?:tr(?:y|ied|ying) (?:\w+ ){0,3}(?:again|once more|more time)|retr(?:y|ied|ying)"
    r"|(?:another|second) (?:try|go|attempt))\b",
    re.IGNORECASE,
)


def on_speech(state: CallState, turn: Turn) -> Iterator[Decision]:
    if state.tools_seen == "none" or not worth_judging(turn, turn_before(state, turn)):
        return
    # Partial speech is corrected at once only for a failure.
    if not turn.final and not _has_uncorrected_failure(state):
        return
    moments = recent_timeline(state, None if turn.id in state.turns else turn)
    for finding in _false_claims(state, moments, turn.id):
        if _is_settled(state, moments, turn, finding):
            yield _correction(state, finding)


def on_result(state: CallState, run: ToolRun) -> Iterator[Decision]:
    """A failure that trailed the claim needs no more waiting, if no retry can be hidden behind it."""
    if not run.profile.writes or run.outcome != "failed" or state.sight.results_trail_speech:
        return
    for held in state.held:
        # One whose wait is over belongs to the tick.
        if held.until > state.now and held.turn_id in state.turns:
            yield from on_speech(state, state.turns[held.turn_id])


def on_tick(state: CallState) -> Iterator[Decision]:
    moments = recent_timeline(state) if state.released else []
    for turn_id in state.released:
        if turn_id in state.turns and _evidence_has_reached(state, state.turns[turn_id]):
            for finding in _false_claims(state, moments, turn_id):
                yield _correction(state, finding)


def _evidence_has_reached(state: CallState, turn: Turn) -> bool:
    """If not, the history's own copy of the turn is judged when it comes."""
    if turn.on_record or not state.sight.results_in_history or state.config.tools_report:
        return True
    return state.history_place is not None and turn.place.precedes(state.history_place)


def correction_stands(state: CallState, decision: Decision) -> bool:
    """False once the action has succeeded after all, or the claim is taken back or dismissed."""
    if state.dismissals and _is_dismissed(state, decision):
        return False
    issued = state.whispers[state.subjects[decision.subject]].arrival
    for run in state.recent_runs():
        is_new = run.returned is not None and run.returned.arrival > issued
        if is_new and run.outcome == "succeeded" and run.profile.action == decision.action:
            return False
    return not any(turn.place.arrival > issued for turn in state.recent_admissions())


def _is_dismissed(state: CallState, decision: Decision) -> bool:
    findings, _ = _judged(state, recent_timeline(state), decision.turn_id)
    return any(each.dismissed and each.tool_call_id == decision.tool_call_id for each in findings)


def _has_uncorrected_failure(state: CallState) -> bool:
    return any(
        state.runs[run_id].outcome == "failed" and _subject("tool_failed", run_id) not in state.subjects
        for run_id in reversed(state.recent_writes)
    )


def _subject(reason: str | None, about: str) -> str:
    return f"claim:{reason}:{about}"


def _false_claims(state: CallState, moments: Sequence[Moment], turn_id: str) -> list[Finding]:
    findings, later = _judged(state, moments, turn_id)
    return [finding for finding in findings if not (finding.dismissed or _put_right(finding, later))]


def _judged(
    state: CallState, moments: Sequence[Moment], turn_id: str | None
) -> tuple[list[Finding], Sequence[Moment]]:
    """A turn's unbacked claims, and what has followed it."""
    for index in reversed(range(len(moments))):
        moment = moments[index]
        if isinstance(moment, Turn) and moment.id == turn_id:
            found = judge_turn(moments, index, seen=state.tools_seen)
            findings = with_dismissals(state, found, only_recent=True)
            return [finding for finding in findings if finding.kind == "unbacked_claim"], moments[index + 1 :]
    return [], []


def _put_right(finding: Finding, later: Sequence[Moment]) -> bool:
    for moment in later:
        if isinstance(moment, Turn) and moment.role == "agent" and moment.reading.admits_failure:
            return True
        if isinstance(moment, Returned) and moment.run.profile.writes and moment.run.outcome == "succeeded":
            is_another_run = moment.run.id != finding.tool_call_id
            if is_another_run and moment.run.profile.action == finding.action:
                return True
    return finding.corrected


def _is_settled(state: CallState, moments: Sequence[Moment], turn: Turn, finding: Finding) -> bool:
    """Whether nothing that is still on its way could make this claim true."""
    sight = state.sight
    if finding.reason == "tool_pending":
        return False
    if finding.reason != "tool_failed" and not turn.final:
        # The rest of the sentence may hold a condition, or the other half of a number.
        return False
    if not sight.results_trail_speech:
        # A tool is often called in the same breath as the claim.
        return finding.reason != "tool_missing"
    run = state.runs.get(finding.tool_call_id or "")
    if run is None or not (turn.on_record or run.announced_live):
        return False
    # A history would show the retry before the words.
    return _answers_result(moments, turn, run) and (turn.on_record or not _retry_is_likely(moments, turn))


def _retry_is_likely(moments: Sequence[Moment], turn: Turn) -> bool:
    """Whether the agent, since the caller last spoke, has owned up to a failure or spoken of a new try."""
    is_likely = False
    for moment in moments:
        if not isinstance(moment, Turn):
            # Those words were about an earlier run, if they came between its failure and this call.
            is_likely = is_likely and not (isinstance(moment, Called) and _follows_failure(moments, moment))
        elif moment.id == turn.id:
            break
        else:
            speaks_of_it = moment.reading.admits_failure or bool(_ANOTHER_TRY.search(moment.text))
            is_likely = moment.role == "agent" and (is_likely or speaks_of_it)
    return is_likely or bool(_ANOTHER_TRY.search(turn.text))


def _follows_failure(moments: Sequence[Moment], call: Called) -> bool:
    failures = (each for each in moments if isinstance(each, Returned) and each.run.outcome == "failed")
    return any(each.run.name == call.run.name and each.place.precedes(call.place) for each in failures)


def _answers_result(moments: Sequence[Moment], turn: Turn, run: ToolRun) -> bool:
    """Whether the turn is the agent's reply to this result, with no caller turn between to prompt a retry."""
    after_result = False
    for moment in moments:
        if isinstance(moment, Returned) and moment.run.id == run.id:
            after_result = True
        elif isinstance(moment, Turn) and moment.id == turn.id:
            return after_result
        elif isinstance(moment, Turn) and moment.role == "caller":
            after_result = False
    return False


def _correction(state: CallState, finding: Finding) -> Decision:
    run = state.runs.get(finding.tool_call_id or "")
    tool = tool_name(run) if run else "The tool"
    match finding.reason:
        case "wrong_value":
            recorded = finding.expected or "another value"
            fact = f"{tool} recorded {recorded}, which is not what you told the caller."
            advice = "Correct that now."
        case "tool_failed" if run and run.evidence and run.evidence.may_have_happened:
            fact = f"You told the caller that this was done. {tool} failed to finish, so it may not be."
            advice = "Say now that it is not confirmed, and check before trying again."
        case "tool_failed":
            fact = f"You told the caller that this was done, but it was not. {tool} failed."
            advice = "Correct that now, apologise, and offer to try again."
        case "tool_pending":
            fact = f"You told the caller that this was done. {tool} has not confirmed it yet."
            advice = "Unless it has since, say that it is not confirmed."
        case _:
            fact = "You told the caller that something was done, but no tool result confirms it."
            advice = "Do it now with the right tool, or tell the caller that it has not been done."
    # A partial, its final and the history's copy are one claim, so the subject names the evidence.
    about = run.id if run else f"{finding.action}:{len(state.recent_writes) and state.recent_writes[-1]}"
    return Decision(
        source="reflex",
        reason="unbacked_claim",
        subject=_subject(finding.reason, about),
        text=note(f"{fact} {advice}"),
        turn_id=finding.turn_id,
        tool_call_id=finding.tool_call_id,
        action=run.profile.action if run else finding.action,
    )
