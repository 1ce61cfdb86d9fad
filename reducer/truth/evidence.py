"""What a tool's result proves."""

import re
from typing import Any, Literal

from msgspec import Struct

from reducer.truth.tools import ToolProfile

Outcome = Literal["succeeded", "failed", "pending", "unknown"]


class Evidence(Struct, frozen=True, kw_only=True):
    outcome: Outcome


def read_result(result: Any, status: str | None, profile: ToolProfile) -> Evidence:
    if status in ("pending", "unknown"):
        return Evidence(outcome="pending" if status == "pending" else "unknown")
    failed = status in ("error", "cancelled") or re.search(r"(?i)error|fail", str(result))
    return Evidence(outcome="failed" if failed else "succeeded")
