"""Dead air: the agent has owed the caller a word for too long."""

from collections.abc import Iterator

from reducer.decisions import Decision, note
from reducer.fold.floor import tool_running
from reducer.state import CallState


def subject(state: CallState) -> str:
    return f"dead_air:{state.floor.stretch}"


def on_tick(state: CallState) -> Iterator[Decision]:
    # What the log lacks may be the agent's reply.
    if not state.floor.overdue or state.has_gap:
        return
    if tool_running(state):
        advice = (
            "A tool has not answered yet. Say that it is still in progress, and do not say that it is done."
        )
    else:
        advice = "When you next speak, apologise briefly for the wait and carry on."
    # A party who still seems to be speaking may really be, and must not be talked over.
    may_prompt = state.config.nudge_on_dead_air and state.floor.speaker is None
    yield Decision(
        kind="nudge" if may_prompt else "whisper",
        source="reflex",
        reason="dead_air",
        subject=subject(state),
        text=note(f"The line seems to have been silent for a while. {advice}"),
        ttl_seconds=4.0,
    )
