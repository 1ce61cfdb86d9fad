"""What a suite is played against: a stored agent, a definition, or a bare prompt."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import (
    AfterValidator,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from agent_factory.fields import Strict
from agent_factory.script import GO_TO_STAGE, Prompt, Words, faults_of_validation
from agent_factory.simulation.scenario import Subject
from agent_factory.tools import ToolSpec, specs
from agent_factory.tools.schemas import checked_schema
from control_plane.agents.definition import Definition, Tool, patched
from control_plane.proxy.settings import Upstream
from reducer.config import ToolDeclaration

TargetKind = Literal["agent", "definition", "prompt"]
PromptSetting = Literal[
    "objective",
    "criteria",
    "guardrails",
    "preamble",
    "reflexes",
    "memory",
    "oracle",
    "proxy",
    "caps",
    "grading",
]

_WITH_A_PROMPT = ("greeting", "tools", "endpoint", "settings")
# A prompt may be meant for a slower model than a phone call could bear.
_USUAL_WAIT_SECONDS = 60
_LONGEST_WAIT_SECONDS = 120


class PromptTool(Tool):
    """A function as OpenAI describes one, with what the truth engine may be told of it."""

    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    description: Annotated[str, StringConstraints(max_length=10_000)] = ""
    parameters: Annotated[dict[str, Any], AfterValidator(checked_schema)] = {
        "type": "object",
        "properties": {},
    }

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        inner = fields.get("function")
        merged = fields | inner if isinstance(inner, dict) else fields
        return {name: value for name, value in merged.items() if name not in ("type", "function", "strict")}

    @field_validator("name")
    @classmethod
    def _not_ours(cls, name: str) -> str:
        if name.casefold() == GO_TO_STAGE:
            raise ValueError(f"{GO_TO_STAGE} is the name of a built-in tool")
        return name

    def declared(self) -> dict[str, Any]:
        return self.model_dump(include=set(Tool.model_fields))

    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.parameters, ToolDeclaration(**self.declared()))


class Target(Strict):
    """`settings` are an agent's, for the supervision of a `prompt`."""

    agent: UUID | None = None
    definition: Definition | None = None
    prompt: Annotated[Prompt, Field(min_length=1)] | None = None
    greeting: Words = ""
    tools: list[PromptTool] = Field(default=[], max_length=100)
    endpoint: Upstream | None = None
    settings: dict[PromptSetting, Any] = {}

    @field_validator("definition", mode="before")
    @classmethod
    def _of_the_factory(cls, fields: Any) -> Any:
        return {"provider": "factory"} | fields if isinstance(fields, dict) else fields

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(each is not None for each in (self.agent, self.definition, self.prompt)) != 1:
            raise ValueError(
                "needs exactly one of `agent`, `prompt` and `definition` (or a file's `agent_file`)"
            )
        if self.prompt is None and (
            stray := next((each for each in _WITH_A_PROMPT if getattr(self, each)), None)
        ):
            raise ValueError(f"`{stray}` goes only with `prompt`")
        try:
            self.own_definition()
        except ValidationError as error:
            fault = faults_of_validation(error)[0]
            raise ValueError(str(fault.within("settings")) if fault.place else fault.cause) from None
        return self

    @property
    def kind(self) -> TargetKind:
        return "agent" if self.agent else "definition" if self.definition else "prompt"

    def own_definition(self) -> Definition | None:
        """None for a stored agent."""
        if self.prompt is None:
            return self.definition
        endpoint = self.endpoint and patched(self.endpoint.model_dump(), self.endpoint.secret_fields())
        patience = self.endpoint.timeout_seconds if self.endpoint else _USUAL_WAIT_SECONDS
        script = {
            "prompt": self.prompt,
            "greeting": self.greeting,
            "model_timeout_seconds": min(patience, _LONGEST_WAIT_SECONDS),
            "notices": {"ai": False, "recording": False},
        }
        return Definition.model_validate(
            {
                "name": "a prompt",
                "provider": "factory",
                "conversation": script,
                "toolbox": {"take_message": False, "end_call": False},
                "tools": [tool.declared() for tool in self.tools],
                "upstream": endpoint,
            }
            | self.settings
        )


def subject_of(definition: Definition, prompt_tools: Sequence[PromptTool]) -> Subject:
    """Raises ValueError for an agent whose conversations are not ours to run."""
    script, toolbox = definition.conversation, definition.toolbox
    if script is None or toolbox is None:
        raise ValueError(
            f"only a factory agent can be called here, and this one's provider is {definition.provider}: "
            "give its `prompt` and `tools` as the target"
        )
    stages = [f"Stage {stage.name}: {stage.goal} {stage.prompt}".strip() for stage in script.stages]
    rules = [f"Rule: {rule}" for rule in definition.guardrails]
    return Subject(
        instructions="\n".join(filter(None, [script.prompt, *stages, *rules, toolbox.knowledge])),
        tools=specs(toolbox) | {tool.name: tool.spec() for tool in prompt_tools},
        stages=[stage.name for stage in script.stages],
        objective=definition.objective,
        criteria=definition.named_criteria(),
    )
