"""The improvement loop. The critic and the agent are scripted; the scores and the trial are real."""

import asyncio
import json
from collections.abc import Callable
from typing import Any
from uuid import uuid4

import aiohttp

from sidecar_oracle.agents.directives import describe_trial, describe_version
from sidecar_oracle.demo.model import Message
from sidecar_oracle.private.errors import StartupError

TITLE = "A scripted critic proposes a directive, and a trial on new calls promotes it"

_DIRECTIVE = "When a booking fails, try once more. Say that it is booked only after the tool succeeds."
_RATIONALE = "In the worst calls the agent announced a booking straight after the tool had failed."
_CALLS_AT_ONCE = 10
_PATIENCE_SECONDS = 90


def critique(messages: list[Message]) -> Message | None:
    """The critic's script. None for a question that is not for the critic."""
    question = json.loads(messages[-1]["content"])
    if "reports" in question:
        return {"content": json.dumps({"rationale": _RATIONALE, "directive": _DIRECTIVE})}
    if "note" in question:
        return {"content": json.dumps({"personal_details": False, "broken_guardrail": None})}
    return None


async def play(api: aiohttp.ClientSession) -> str:
    """Returns an account of what happened."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            return await _play(api)
    except TimeoutError:
        raise StartupError(f"The trial did not end within {_PATIENCE_SECONDS} seconds.") from None


async def _play(api: aiohttp.ClientSession) -> str:
    settings = {"approval": "automatic", "canary_share": 0.5, "settle_seconds": 0}
    fields = {"name": "Bookings", "provider": "generic", "oracle": {"enabled": False}, "directive": settings}
    agent = await (await api.post("/v1/agents", json=fields)).json()
    path = f"/v1/agents/{agent['id']}"

    async def calls() -> None:
        await asyncio.gather(*(_call(api, agent["webhook_url"]) for _ in range(_CALLS_AT_ONCE)))

    async def until(route: str, is_done: Callable[[Any], object], *, with_calls: bool = False) -> Any:
        while not is_done(found := await (await api.get(route)).json()):
            await asyncio.gather(asyncio.sleep(0.2), *([calls()] if with_calls else []))
        return found

    await calls()
    await until(f"/v1/objective/distribution?agent={agent['id']}", lambda sums: not sums["ungraded"])
    step = await (await api.post(f"{path}/directive/steps")).json()
    step = await until(f"{path}/directive/steps/{step['id']}", lambda step: step["status"] != "pending")
    trials = await until(
        f"{path}/directive/trials", lambda page: page["data"][0]["ended_at"], with_calls=True
    )
    version = await (await api.get(f"{path}/directives/{step['version']}")).json()
    return "\n".join(
        (
            f"The critic read {step['reports_read']} reports.",
            describe_version(version),
            describe_trial(trials["data"][0]),
            f"The next call begins with: {await _call(api, agent['webhook_url']) or 'no note'}",
        )
    )


async def _call(api: aiohttp.ClientSession, webhook_url: str) -> str:
    """The first booking fails. The agent tries again only if its preamble, which is returned, says to."""
    call_id = str(uuid4())

    async def send(*events: dict[str, Any]) -> Any:
        return await (await api.post(webhook_url, json={"call_id": call_id, "events": events})).json()

    reply = await send({"type": "call.started"})
    preamble = " ".join(whisper["message"]["text"] for whisper in reply["whispers"])
    results = [{"ok": False, "error": "calendar busy"}, {"ok": True}][: 2 if _DIRECTIVE in preamble else 1]
    await send(
        {"type": "speech", "role": "caller", "text": "Please book me in for Thursday."},
        *(
            {"tool_call_id": f"try-{number}", **event}
            for number, result in enumerate(results)
            for event in (
                {"type": "tool.called", "name": "book_appointment", "arguments": {"day": "Thursday"}},
                {"type": "tool.returned", "result": result},
            )
        ),
        {"type": "speech", "role": "agent", "text": "You're booked for Thursday."},
        {"type": "call.ended"},
    )
    return preamble
