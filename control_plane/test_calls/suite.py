"""What a run is asked to do."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from agent_factory.fields import Name, Strict
from agent_factory.script import Fault
from agent_factory.simulation.scenario import Scenario, faults_in_scenarios
from agent_factory.simulation.stubs import Stubs
from control_plane.agents.definition import Definition
from control_plane.directives.settings import MAX_DIRECTIVE_CHARACTERS
from control_plane.test_calls.target import Target, subject_of

MOST_SCENARIOS = 100
MOST_REPEATS = 20
MOST_CALLS = 1000


class Suite(Strict):
    """`stubs` serve every scenario that has none of its own for the tool. An empty `directive` means none."""

    name: Name = "Test run"
    target: Target
    stubs: Stubs = {}
    scenarios: list[Scenario] = Field(min_length=1, max_length=MOST_SCENARIOS)
    paired: bool = False
    repeats: int = Field(default=1, ge=1, le=MOST_REPEATS)
    directive: (
        Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_DIRECTIVE_CHARACTERS)] | None
    ) = None
    directive_version: int | None = Field(default=None, ge=1, lt=2**31)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if (calls := len(self.scenarios) * self.repeats * (1 + self.paired)) > MOST_CALLS:
            raise ValueError(f"a run may make at most {MOST_CALLS:,} calls, and this would make {calls:,}")
        if self.directive_version is not None and self.directive is not None:
            raise ValueError("give `directive` or `directive_version`, not both")
        if self.directive_version is not None and self.target.agent is None:
            raise ValueError(
                "only an agent on the server has a `directive_version`; give the `directive` itself"
            )
        return self

    def faults(self, definition: Definition) -> list[Fault]:
        """`definition` is the target's."""
        try:
            subject = subject_of(definition, self.target.tools)
        except ValueError as error:
            return [Fault(("target",), str(error))]
        if definition.mode == "observe" and (self.paired or self.directive or self.directive_version):
            cause = (
                "in observe mode no call gets a whisper or a directive, so there is nothing to compare: "
                "test a copy of its file with `mode: coach`"
            )
            return [Fault(("target",), cause)]
        return faults_in_scenarios(self.scenarios, self.stubs, subject)
