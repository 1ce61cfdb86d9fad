"""A script through the steps that a live call takes, on a clock of its own. No change is ever committed."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple
from uuid import UUID

from msgspec.structs import asdict

from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition, Tool
from control_plane.log.change import Change
from control_plane.playground.script import Said, Script, Silence, ToolUse
from control_plane.storage.vault import Vault
from control_plane.supervision import steps
from reducer.events import (
    CallEnded,
    CallStarted,
    Event,
    Speech,
    Tick,
    ToolCalled,
    ToolReturned,
    WhisperUpdated,
)
from reducer.fold.floor import next_tick
from reducer.state import CallState

_NOT_SENT = "nothing is sent from the playground"
_NOBODY = UUID(int=0)
# Any time will do, since only offsets from it are shown.
_START = 1_000_000_000.0
_WORDS_A_SECOND = 2.5
# No typed result is still on its way, so a claim need not wait for one.
_INSTANT = 0.001
_STATUSES: dict[str, Literal["error", "pending"]] = {"failed": "error", "pending": "pending"}


class Played(NamedTuple):
    """`last_seqs` has the number of each step's last event."""

    state: CallState
    last_seqs: list[int]


def step_id(index: int) -> str:
    """Of the turn or tool run that a step makes."""
    return f"step{index + 1}"


def stand_in(lender: Agent | None) -> Agent:
    """An agent with no model, on a platform that shows every tool result and takes every whisper."""
    definition = Definition(name="Playground", provider="generic")
    lent = lender.definition if lender else definition
    settings = {
        "tools": [Tool.model_construct(**asdict(each)) for each in lent.call_config().tools],
        "reflexes": lent.reflexes.model_copy(update={"evidence_wait_seconds": _INSTANT}),
        "memory": lent.memory,
    }
    return Agent(_NOBODY, _NOBODY, 1, datetime.now(UTC), definition.model_copy(update=settings), {})


def play(script: Script, agent: Agent, vault: Vault) -> Played:
    call, last_seqs = _TypedCall(agent, vault), []
    for index, step in enumerate(script.steps):
        match step:
            case Said():
                call.say(step_id(index), step)
            case ToolUse():
                call.use(step_id(index), step)
            case Silence():
                call.wait(step.seconds)
        last_seqs.append(call.state.seq)
    if script.ended:
        call.end()
    return Played(call.state, last_seqs)


class _TypedCall:
    def __init__(self, agent: Agent, vault: Vault) -> None:
        self._agent, self._vault, self._now = agent, vault, _START
        self._call = agent.call("playground")
        self.state = CallState()
        self._record(CallStarted(at=_START))

    def say(self, turn_id: str, step: Said) -> None:
        began = self._now
        self._now += len(step.text.split()) / _WORDS_A_SECOND
        self._record(Speech(role=step.kind, text=step.text, turn_id=turn_id, at=began, ended_at=self._now))
        self.wait(2 * _INSTANT)

    def use(self, run_id: str, step: ToolUse) -> None:
        self._record(ToolCalled(tool_call_id=run_id, name=step.name, arguments=step.given(), at=self._now))
        status = _STATUSES.get(step.outcome)
        self._record(ToolReturned(tool_call_id=run_id, result=step.answered(), status=status, at=self._now))
        self.wait(2 * _INSTANT)

    def wait(self, seconds: float) -> None:
        until = self._now + seconds
        while (due := next_tick(self.state)) is not None and due <= until:
            self._now = max(self._now, due)
            change = self._change()
            change.add(Tick())
            steps.respond(change, self._agent, change.events[-1:])
            self._keep(change)
        self._now = until

    def end(self) -> None:
        self._record(CallEnded(at=self._now))
        change = self._change()
        steps.report(change)
        self._keep(change)

    def _record(self, event: Event) -> None:
        change = self._change()
        steps.record(change, self._agent, [event], self._vault)
        self._keep(change)

    def _change(self) -> Change:
        return Change(self._call, self.state, self._now, frozenset(), frozenset())

    def _keep(self, change: Change) -> None:
        for whisper_id in change.state.waiting:
            change.add(WhisperUpdated(whisper_id=whisper_id, status="withheld", detail=_NOT_SENT))
        self.state = change.state
