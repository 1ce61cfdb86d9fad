"""A tool has failed, or a write that already succeeded is being made again."""

from collections.abc import Iterator

from reducer.decisions import Decision, note
from reducer.records import ToolRun
from reducer.reflexes.wording import tool_name
from reducer.state import CallState
from reducer.truth.duplicates import repeats_write


def on_result(state: CallState, run: ToolRun) -> Iterator[Decision]:
    if not failure_stands(state, run) or _just_told(state, run):
        return
    if not run.profile.writes:
        advice = (
            "Do not state or guess what it would have returned. Try again, or say that you could not check."
        )
    elif run.evidence is not None and run.evidence.may_have_happened:
        advice = (
            "It did not finish, so it may or may not have taken effect. Do not say that it is done. "
            "Check before trying again, or tell the caller that it is not confirmed."
        )
    else:
        advice = (
            "Do not say or imply that it is done unless a new attempt succeeds. "
            "Tell the caller plainly and offer an alternative."
        )
    yield _about(run, "tool_failed", f"{tool_name(run)} failed. {advice}")


def on_call(state: CallState, run: ToolRun) -> Iterator[Decision]:
    if not run.profile.writes or run.outcome == "failed":
        return
    others = (state.runs[run_id] for run_id in state.recent_writes if run_id != run.id)
    if repeats_write(run, [other for other in others if other.place.precedes(run.place)]):
        yield _about(
            run,
            "duplicate_write",
            f"{tool_name(run)} had already succeeded with these same details and has been called again. "
            "Do not call it once more. If that made a duplicate that the caller did not ask for, "
            "tell them and put it right.",
        )


def failure_stands(state: CallState, run: ToolRun) -> bool:
    """False once a retry has succeeded or the agent has owned up."""
    if run.outcome != "failed" or run.returned is None:
        return False
    failed = run.overturn.place if run.overturn else run.returned
    for other in state.recent_runs():
        if other.name == run.name and other.outcome == "succeeded" and failed.precedes(other.place):
            return False
    return not any(failed.precedes(turn.place) for turn in state.recent_admissions())


def _just_told(state: CallState, run: ToolRun) -> bool:
    """A tool that keeps failing draws one note, until somebody speaks again."""
    latest = state.latest_turn()
    for other in state.recent_runs():
        whisper_id = state.subjects.get(f"tool_failed:{other.id}") if other.name == run.name else None
        whisper = state.whispers[whisper_id] if whisper_id else None
        if whisper is None or whisper.status in ("failed", "expired") or not failure_stands(state, other):
            continue
        if latest is None or latest.place.arrival < whisper.arrival:
            return True
    return False


def _about(run: ToolRun, reason: str, text: str) -> Decision:
    return Decision(
        source="reflex",
        reason=reason,
        subject=f"{reason}:{run.id}",
        text=note(text),
        tool_call_id=run.id,
        action=run.profile.action,
    )
