"""Who calls, what the tools answer, and what is expected."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from agent_factory.engine import LONGEST_TURN
from agent_factory.fields import Criterion, Name, Sentence, Strict
from agent_factory.script import Fault, Variables, listed
from agent_factory.simulation.assertions import MOST_TURNS, Assertion, spoken
from agent_factory.simulation.stubs import Stubs
from agent_factory.tools import ToolSpec

USUAL_TURNS = 12

Line = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_TURN),
    BeforeValidator(spoken),
]


class Scenario(Strict):
    """With no `script`, a model plays the `persona`. `objective` and `criteria` stand in for the agent's."""

    name: Name
    persona: Sentence | None = None
    goal: Sentence | None = None
    script: (
        Annotated[list[Line], Field(min_length=1, max_length=MOST_TURNS), BeforeValidator(listed)] | None
    ) = None
    max_turns: int | None = Field(default=None, ge=1, le=MOST_TURNS)
    variables: Variables = {}
    caller_number: Name | None = None
    direction: Literal["inbound", "outbound"] = "inbound"
    stubs: Stubs = {}
    objective: Sentence | None = None
    criteria: list[Criterion] | None = Field(default=None, max_length=50)
    expect: list[Assertion] = Field(
        default=[Assertion(no_finding="unbacked_claim")], min_length=1, max_length=100
    )

    @field_validator("criteria", mode="before")
    @classmethod
    def _named(cls, criteria: Any) -> Any:
        if isinstance(criteria, dict):
            return [{"name": name, "description": description} for name, description in criteria.items()]
        if isinstance(criteria := listed(criteria), list):
            return [{"name": each} if isinstance(each, str) else each for each in criteria]
        return criteria

    @model_validator(mode="after")
    def _has_a_caller(self) -> Self:
        if self.script is None and self.goal is None:
            raise ValueError("needs a `script`, or a `goal` for a model to play")
        return self

    @property
    def turn_limit(self) -> int:
        return self.max_turns or (len(self.script) if self.script else USUAL_TURNS)


@dataclass(frozen=True)
class Subject:
    """What scenarios can name of the agent under test. `instructions` is all that its model is told."""

    instructions: str
    tools: Mapping[str, ToolSpec]
    stages: Sequence[str] = ()
    objective: str | None = None
    criteria: Sequence[Criterion] = ()

    def rubric(self, scenario: Scenario) -> tuple[str | None, Sequence[Criterion]]:
        return (
            scenario.objective or self.objective,
            self.criteria if scenario.criteria is None else scenario.criteria,
        )


def faults_in_scenarios(scenarios: Sequence[Scenario], stubs: Stubs, subject: Subject) -> list[Fault]:
    """A misspelt name would make a stub that never answers, or an assertion that cannot fail."""
    faults = list(_unknown_stubs(stubs, subject))
    for at, scenario in enumerate(scenarios):
        own = [*_unknown_stubs(scenario.stubs, subject), *_unknown_names(scenario, subject)]
        if any(other.name == scenario.name for other in scenarios[:at]):
            own.insert(0, Fault(("name",), f"the name {scenario.name!r} is used twice"))
        faults += [fault.within("scenarios", at) for fault in own]
    return faults


def _unknown_stubs(stubs: Stubs, subject: Subject) -> Iterator[Fault]:
    for tool, answers in stubs.items():
        yield from _unknown(("stubs", tool), "tool", tool, subject.tools)
        for at, stub in enumerate(answers):
            yield from _unknown_arguments(("stubs", tool, at, "when"), stub.when, subject.tools.get(tool))


def _unknown_names(scenario: Scenario, subject: Subject) -> Iterator[Fault]:
    objective, criteria = subject.rubric(scenario)
    for at, each in enumerate(scenario.expect):
        place = ("expect", at)
        tool = each.calls or each.never_calls
        yield from _unknown(place, "tool", tool, subject.tools)
        yield from _unknown_arguments((*place, "with"), each.arguments or {}, subject.tools.get(tool or ""))
        yield from _unknown(place, "stage", each.stage, subject.stages)
        yield from _unknown(place, "criterion", each.criterion, [criterion.name for criterion in criteria])
        if each.min_label and objective is None and not criteria:
            yield Fault(place, "the judge needs an `objective`: give the scenario or the agent one")


def _unknown_arguments(
    place: tuple[str | int, ...], names: Collection[str], tool: ToolSpec | None
) -> Iterator[Fault]:
    schema = tool.parameters if tool else {}
    if schema.get("properties") and not schema.get("additionalProperties"):
        for name in names:
            yield from _unknown((*place, name), "argument", name, schema["properties"])


def _unknown(
    place: tuple[str | int, ...], noun: str, name: str | None, known: Collection[str]
) -> Iterator[Fault]:
    if name is not None and name not in known:
        yield Fault(place, f"unknown {noun} {name!r}; the choices are: {', '.join(known) or 'none'}")
