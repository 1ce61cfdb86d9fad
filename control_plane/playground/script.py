"""What a person types in the playground."""

from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Field, StringConstraints, model_validator

from adapters.payload import tool_arguments
from agent_factory.fields import Sentence, Strict

MOST_STEPS = 150
MOST_CHARACTERS = 50_000
LONGEST_TOOL_DATA = 8000
MOST_TOKENS = 100_000

ToolData = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_TOOL_DATA)]

_PICKED: dict[str, dict[str, Any]] = {
    "succeeded": {"success": True},
    "failed": {"success": False},
    "pending": {"status": "pending"},
}


class Said(Strict):
    kind: Literal["caller", "agent"]
    text: Sentence


class ToolUse(Strict):
    """`result` adds details to an outcome that was picked, and is all of one that was `pasted`."""

    kind: Literal["tool"]
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
    arguments: ToolData = ""
    outcome: Literal["succeeded", "failed", "pending", "pasted"] = "succeeded"
    result: ToolData = ""

    def given(self) -> Any:
        return _details(self.arguments)

    def answered(self) -> Any:
        if self.outcome == "pasted":
            return tool_arguments(self.result)
        details = _details(self.result)
        return _PICKED[self.outcome] | (details if isinstance(details, dict) else {"message": details})


class Silence(Strict):
    kind: Literal["silence"]
    seconds: int = Field(ge=1, le=600)


Step = Annotated[Said | ToolUse | Silence, Field(discriminator="kind")]


class Script(Strict):
    """`agent` lends its tools, reflexes and memory settings. `max_tokens` stands over that agent's."""

    steps: list[Step] = []
    ended: bool = False
    agent: UUID | None = None
    max_tokens: int | None = Field(default=None, ge=1, le=MOST_TOKENS)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if len(self.steps) > MOST_STEPS:
            raise ValueError(f"the playground holds {MOST_STEPS} steps at most, so remove one first")
        if (
            sum(len(value) for step in self.steps for _, value in step if isinstance(value, str))
            > MOST_CHARACTERS
        ):
            raise ValueError(
                f"the playground holds {MOST_CHARACTERS:,} characters at most, so remove a step first"
            )
        return self


def _details(text: str) -> Any:
    """JSON, or a line of "name: value" for each detail. Anything else stays as it was typed."""
    if text.startswith(("{", "[")):
        return tool_arguments(text)
    pairs = [line.partition(": ") for line in text.splitlines() if line.strip()]
    if not all(colon for _, colon, _ in pairs):
        return text
    return {name.strip(): value.strip() for name, _, value in pairs}
