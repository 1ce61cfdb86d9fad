"""Runs a factory agent's tool calls."""

from typing import Any

from agent_factory.tools import ToolResult, ToolSettings, specs
from agent_factory.tools.results import failed
from control_plane.factory_tools.context import CallContext
from control_plane.node import Node

__all__ = ["CallContext", "Toolbox"]


class Toolbox:
    """One call's tools. `settings` are those of the call's version, with their secrets."""

    def __init__(self, node: Node, settings: ToolSettings, context: CallContext) -> None:
        self.specs = specs(settings)

    async def run(self, tool_call_id: str, name: str, arguments: Any) -> ToolResult:
        """`arguments` is an object or the model's JSON text. Every failure is a result, in bounded time.

        The caller logs `ToolCalled` before and `ToolReturned` after, and carries out the effect.
        """
        return failed("there is no such tool")
