"""A call of one of the operator's HTTP tools: signed, sent once, and read within limits."""

import logging
from datetime import UTC, datetime
from http.client import responses
from typing import Any
from uuid import uuid4

import msgspec

from adapters.base import Malformed
from adapters.payload import decode_json, storable_text
from agent_factory.tools.results import Declined, ToolResult, failed, may_have_happened, timed_out
from agent_factory.tools.settings import HttpTool
from agent_factory.tools.signing import signed_headers
from control_plane.factory_tools.context import CallContext
from control_plane.outbound import NotSent, Outbound, Refused, Reply, Unanswered
from reducer.truth.tools import describe_tool

logger = logging.getLogger(__name__)

MAX_REPLY_BYTES = 32 * 2**10
# A gateway that gave up, or a redirect to the outcome, says nothing of what the server did.
_INCONCLUSIVE = frozenset({303, 408, 502, 504, 520, 522, 524})


async def call_http_tool(
    outbound: Outbound,
    tool: HttpTool,
    secret: str | None,
    context: CallContext,
    tool_call_id: str,
    arguments: dict[str, Any],
) -> ToolResult:
    if secret is None:
        raise Declined("this tool cannot be used until the agent has a signing_secret")
    now = datetime.now(UTC)
    data = {
        "name": tool.name,
        "arguments": arguments,
        "tool_call_id": tool_call_id,
        "call_id": context.call.id,
        "agent_id": context.call.agent_id,
        "channel": context.channel,
        "caller_number": context.known_number,
    }
    body = msgspec.json.encode({"type": "tool.call", "timestamp": now, "data": data})
    headers = signed_headers(secret, f"msg_{uuid4().hex}", int(now.timestamp()), body)
    try:
        reply = await outbound.request(
            "POST",
            tool.url,
            headers={"Content-Type": "application/json", **headers},
            body=body,
            timeout=tool.timeout_seconds,
            max_bytes=MAX_REPLY_BYTES,
        )
    except (Refused, NotSent) as error:
        # The cause may speak of a time-out, which would read as "may have happened".
        logger.warning("tool %s of agent %s: %s", tool.name, context.call.agent_id, error)
        return failed("the request was not sent, because the server could not be reached")
    except Unanswered as error:
        return _in_doubt(tool, str(error))
    return _read(tool, reply)


def _read(tool: HttpTool, reply: Reply) -> ToolResult:
    status = f"HTTP {reply.status} {responses.get(reply.status, '')}".strip()
    if reply.status in _INCONCLUSIVE:
        return _in_doubt(tool, status)
    try:
        content = decode_json(reply.body)
    except Malformed:
        content = storable_text(reply.body.decode(errors="replace")).strip()
    if not 200 <= reply.status < 300:
        return failed(status, reply=content)
    is_empty = content in ("", None)
    if reply.status == 202:
        return ToolResult({"status": "pending"} if is_empty else content, "pending")
    if is_empty:
        return ToolResult({"success": True} if _writes(tool) and not tool.success else "")
    return ToolResult(content)


def _in_doubt(tool: HttpTool, why: str) -> ToolResult:
    return may_have_happened(why) if _writes(tool) else timed_out(why)


def _writes(tool: HttpTool) -> bool:
    return describe_tool(tool.name, [tool.declaration()]).writes
