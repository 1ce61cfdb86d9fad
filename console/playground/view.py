"""A script as the page shows it: each step with the rows that it gave, and memory's prompt."""

from bisect import bisect_left
from dataclasses import dataclass, field

from console.call.rows import Row, ToolRow, TurnRow, WhisperRow
from console.call.story import Story, story_of
from console.memory.comparison import Comparison, compare
from control_plane.agents.agent import Agent
from control_plane.playground.playing import play, stand_in, step_id
from control_plane.playground.remembering import remember
from control_plane.playground.script import Script, Step, ToolUse
from control_plane.storage.vault import Vault
from inference.embeddings import Encoder
from reducer.state import CallState


@dataclass(frozen=True)
class ShownStep:
    """`is_read_otherwise` where a tool's result does not read as the outcome that was picked for it."""

    step: Step
    is_read_otherwise: bool
    rows: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    story: Story
    steps: list[ShownStep]
    memory: Comparison | None


def outcome_of(script: Script, lender: Agent | None, vault: Vault, encoder: Encoder | None) -> Outcome:
    agent = stand_in(lender)
    state, last_seqs = play(script, agent, vault)
    story = story_of(state)
    steps = [ShownStep(step, _is_read_otherwise(step, at, state)) for at, step in enumerate(script.steps)]
    for rows in story.parts.values():
        for row in rows:
            steps[bisect_left(last_seqs, _arrival(row))].rows.append(row)
    remembered = remember(state, agent, script.max_tokens, encoder)
    return Outcome(
        story, steps, compare(remembered.history, remembered.prompt.record) if remembered else None
    )


def _arrival(row: Row) -> int:
    if isinstance(row, TurnRow):
        return row.turn.place.arrival
    if isinstance(row, ToolRow):
        return row.run.place.arrival
    assert isinstance(row, WhisperRow)
    return row.whisper.arrival


def _is_read_otherwise(step: Step, index: int, state: CallState) -> bool:
    return isinstance(step, ToolUse) and step.outcome not in ("pasted", state.runs[step_id(index)].outcome)
