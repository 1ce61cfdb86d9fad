"""A test call's tools. Arguments are checked as in any call, and nothing that is run can change a thing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from adapters.payload import tool_arguments
from agent_factory.simulation.stubs import Understudy
from agent_factory.tools import HangUp, ToolResult, ToolSettings
from agent_factory.tools.results import failed
from control_plane.factory_tools.toolbox import CallContext, Toolbox
from control_plane.node import Node
from control_plane.test_calls.target import PromptTool
from reducer.truth.tools import describe_tool

# They read our own data, or only ask the channel to act, and a test call has none. Any other needs a stub.
_HARMLESS = ("search_knowledge", "find_slots", "list_appointments", "transfer_call", "end_call")


@dataclass(frozen=True)
class ToolUse:
    """Each run's `arguments` by its id, and the tools that were called and had no answer."""

    arguments: dict[str, Any] = field(default_factory=dict)
    unstubbed: list[str] = field(default_factory=list)


class StubbedToolbox(Toolbox):
    def __init__(
        self,
        node: Node,
        settings: ToolSettings,
        context: CallContext,
        *,
        understudy: Understudy,
        prompt_tools: Sequence[PromptTool],
        use: ToolUse,
    ) -> None:
        super().__init__(node, settings, context)
        self._understudy = understudy
        self._use = use
        self._prompt_tools = {tool.name: tool.spec() for tool in prompt_tools}
        self.specs |= self._prompt_tools

    async def run(self, tool_call_id: str, name: str, arguments: Any) -> ToolResult:
        self._use.arguments[tool_call_id] = tool_arguments(arguments)
        return await super().run(tool_call_id, name, arguments)

    def _is_built_in(self, name: str) -> bool:
        return name not in self._prompt_tools and super()._is_built_in(name)

    def _reported(self, name: str, result: ToolResult) -> ToolResult:
        return result

    async def _dispatch(self, tool_call_id: str, name: str, arguments: dict[str, Any]) -> ToolResult:
        if (stub := self._understudy.stub_for(name, arguments)) is not None:
            # A bare prompt's own tools lack the factory's advice and its guard against sending twice.
            is_guarded = name not in self._prompt_tools
            return stub.answer(name, arguments, writes=is_guarded and self._writes(name))
        if name in _HARMLESS and self._is_built_in(name):
            return await super()._dispatch(tool_call_id, name, arguments)
        if name == "end_call":
            return ToolResult({"success": True}, effect=HangUp())
        self._use.unstubbed.append(name)
        return failed("this test call has no stub for that")

    def _writes(self, name: str) -> bool:
        return describe_tool(name, [self.specs[name].declaration]).writes
