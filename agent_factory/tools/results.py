"""What a tool call gives back, in forms that the model and the truth engine read alike."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Transfer:
    number: str
    destination: str


@dataclass(frozen=True)
class HangUp:
    pass


Effect = Transfer | HangUp


@dataclass(frozen=True)
class ToolResult:
    """`result` and `status` are those of `ToolReturned`. The model is shown `result`."""

    result: Any
    status: Literal["ok", "error", "pending"] = "ok"
    effect: Effect | None = None
    in_doubt: bool = False


class Declined(Exception):
    """Nothing was done. The text says why, to the model or to the operator."""


def failed(why: str, **details: Any) -> ToolResult:
    """Certainly not done."""
    return ToolResult({"success": False, "error": why, **details}, "error")


def may_have_happened(why: str) -> ToolResult:
    advice = "It may have gone through. Do not try again, and do not say that it worked or that it failed."
    return ToolResult({"error": "timed out", "detail": why, "advice": advice}, "error", in_doubt=True)


def timed_out(why: str) -> ToolResult:
    """For a lookup, which is safe to ask again."""
    return ToolResult({"error": "timed out", "detail": why}, "error")
