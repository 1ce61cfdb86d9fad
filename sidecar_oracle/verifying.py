"""`sidecar replay --verify` and `sidecar rebuild`: what they are asked about, and what they print."""

import json
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

from adapters.plain_text import counted
from control_plane.audit_trail.commands import record_command
from control_plane.node import Node
from control_plane.rebuilding.difference import Difference
from control_plane.rebuilding.survey import Scope, Survey
from sidecar_oracle.names import named_agent, named_call


class Selection(NamedTuple):
    call: str | None
    agent: str | None
    since: float | None


async def verify(node: Node, selection: Selection, *, as_json: bool) -> bool:
    """Whether nothing differs."""
    survey, kinds = Survey(node.database, await _scope(node, selection)), Counter[str]()
    async for difference in survey.differences():
        kinds[difference.kind] += 1
        print(json.dumps(difference._asdict(), default=str) if as_json else _line(difference), flush=True)
    if not as_json:
        cure = f" `sidecar rebuild` mends {kinds['projection']:,}." if kinds["projection"] else ""
        print(f"Refolded {counted(survey.calls_seen, 'call')}: {counted(kinds.total(), 'difference')}.{cure}")
    return not kinds


async def rebuild(node: Node, selection: Selection) -> bool:
    """Whether every call's log could be read."""
    survey, kinds = Survey(node.database, await _scope(node, selection), repairs=True), Counter[str]()
    await record_command(node.database, None, "calls.rebuild")
    async for difference in survey.differences():
        kinds[difference.kind] += 1
        print(f"{'Mended' if difference.can_be_rebuilt else 'Left'} {_line(difference)}", flush=True)
    mended, left = counted(kinds["projection"], "difference"), kinds.total() - kinds["projection"]
    rest = f", and {left:,} left, since the log itself is never rewritten" if left else ""
    print(f"Refolded {counted(survey.calls_seen, 'call')}: {mended} mended{rest}.")
    return not kinds["log"]


async def _scope(node: Node, selection: Selection) -> Scope:
    return Scope(
        call=None if selection.call is None else (await named_call(node, selection.call)).id,
        agent=None if selection.agent is None else await named_agent(node, selection.agent),
        since=None if selection.since is None else datetime.fromtimestamp(selection.since, UTC),
    )


def _line(difference: Difference) -> str:
    return f"{difference.about} {difference.id}: {difference.detail}"
