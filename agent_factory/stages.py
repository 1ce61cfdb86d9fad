"""Where a call stands among its stages. The model may ask to move, and Σ decides whether it can."""

from collections.abc import Mapping
from typing import Any

from agent_factory.script import GO_TO_STAGE, Exit, Script, Stage, needs_of
from agent_factory.tools import ToolSpec
from reducer.config import ToolDeclaration
from reducer.state import CallState

# Moving between stages changes no record, so it can back no claim.
STAGE_TOOL = ToolDeclaration(name=GO_TO_STAGE, writes=False)


class Progress:
    def __init__(self, script: Script, specs: Mapping[str, ToolSpec], stage: str | None = None) -> None:
        self._specs = specs
        self._shared = script.shared_tools(specs)
        self._stages = {each.name: each for each in script.stages}
        self.stage: Stage | None = self._stages.get(stage or "") or next(iter(script.stages), None)
        self._ran_here: set[str] = set()

    @property
    def tool_names(self) -> list[str]:
        return list(dict.fromkeys([*(self.stage.tools if self.stage else ()), *self._shared]))

    @property
    def choices(self) -> list[Exit]:
        """The exits that are the model's to ask for."""
        return [way for way in self._exits if way.when]

    def tools_for_model(self) -> list[dict[str, Any]]:
        tools = [self._specs[name].for_model() for name in self.tool_names]
        if targets := list(dict.fromkeys(way.to for way in self.choices)):
            parameters = {
                "type": "object",
                "properties": {"stage": {"type": "string", "enum": targets}},
                "required": ["stage"],
                "additionalProperties": False,
            }
            description = "Move on to another stage of the call. The caller does not hear this."
            tools.append(ToolSpec(GO_TO_STAGE, description, parameters, STAGE_TOOL).for_model())
        return tools

    def needs(self, way: Exit) -> list[str]:
        return needs_of(way, self._stages)

    def ran(self, tool: str) -> None:
        self._ran_here.add(tool)

    def ask_to_move(self, target: object, state: CallState) -> str | None:
        """Move, or say what stands in the way."""
        lacking = [self._unverified(way, state) for way in self._exits if way.to == target]
        if not lacking:
            return "No exit of this stage leads there."
        if all(lacking):
            return f"That stage opens after a good result from {' and '.join(lacking[0])}."
        self._enter(str(target))
        return None

    @property
    def armed_exits(self) -> list[Exit]:
        """Those that need no asking. A result from an earlier visit must not send the caller straight on."""
        return [way for way in self._exits if not way.when and self._ran_here.intersection(self.needs(way))]

    def advance(self, state: CallState) -> None:
        if way := next((way for way in self.armed_exits if not self._unverified(way, state)), None):
            self._enter(way.to)

    @property
    def _exits(self) -> list[Exit]:
        return self.stage.exits if self.stage else []

    def _unverified(self, way: Exit, state: CallState) -> list[str]:
        return [tool for tool in self.needs(way) if not is_verified(tool, state)]

    def _enter(self, name: str) -> None:
        self.stage, self._ran_here = self._stages[name], set()


def is_verified(tool: str, state: CallState) -> bool:
    """Whether the tool's latest run succeeded. A lookup that found nobody verifies nobody."""
    runs = (run for run in state.runs.values() if run.name == tool)
    latest = max(runs, key=lambda run: run.place.arrival, default=None)
    if latest is None or latest.evidence is None:
        return False
    return latest.outcome == "succeeded" and not latest.evidence.empty
