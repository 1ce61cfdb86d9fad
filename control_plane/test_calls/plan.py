"""A run as it is stored."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pydantic import BaseModel

from agent_factory.simulation.scenario import Scenario
from agent_factory.simulation.stubs import Stubs
from control_plane.test_calls.target import PromptTool, TargetKind

Arm = Literal["supervised", "unsupervised"]


class Slot(NamedTuple):
    """One call of a run. Scenarios count from 0, and repeats from 1."""

    scenario: int
    repeat: int
    arm: Arm

    def __str__(self) -> str:
        return f"{self.scenario}-{self.repeat}-{self.arm}"


class Heading(BaseModel):
    name: str
    persona: str | None
    goal: str | None
    caller: Literal["script", "model"]


class Terms(BaseModel):
    """The agent's version and the directive are fixed when the run is asked for.

    `models` names those that were then set to talk, to play callers and to judge.
    """

    name: str
    target: TargetKind
    agent_name: str
    agent_version: int
    paired: bool
    repeats: int
    directive: str | None
    directive_version: int | None
    models: dict[str, str] = {}


class Outline(Terms):
    scenarios: list[Heading]

    @property
    def arms(self) -> tuple[Arm, ...]:
        return ("supervised", "unsupervised") if self.paired else ("supervised",)

    def slots(self) -> Iterator[Slot]:
        for repeat in range(1, self.repeats + 1):
            for scenario in range(len(self.scenarios)):
                yield from (Slot(scenario, repeat, arm) for arm in self.arms)


class Plan(BaseModel):
    scenarios: list[Scenario]
    stubs: Stubs
    tools: list[PromptTool]
