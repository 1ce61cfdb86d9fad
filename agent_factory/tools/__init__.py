"""What a factory agent can do besides talk. See docs/factory-tools.md."""

from agent_factory.tools.catalogue import ToolSpec, declarations, specs
from agent_factory.tools.results import Effect, HangUp, ToolResult, Transfer
from agent_factory.tools.settings import BUILT_IN_NAMES, ToolSettings

__all__ = [
    "BUILT_IN_NAMES",
    "Effect",
    "HangUp",
    "ToolResult",
    "ToolSettings",
    "ToolSpec",
    "Transfer",
    "declarations",
    "specs",
]
