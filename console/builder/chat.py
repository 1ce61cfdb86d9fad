"""The test chat. Its words go over the API's socket, and what lies behind them is read from its log."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from fastapi import APIRouter, Request, Response

from agent_factory.script import GO_TO_STAGE, Script
from console.builder.shared import AGENT, Built, parts_of, talking_model
from console.frame import live
from console.frame.page import PageDep
from control_plane.calls.routes import OwnCall
from control_plane.factory.services import CURSOR
from control_plane.log.reader import PAGE, Stored, last_seq, read_events
from control_plane.web.dependencies import NodeDep, found
from reducer.decisions import unmarked
from reducer.events import CursorMoved, PlatformError, ToolCalled, ToolReturned, WhisperIssued
from reducer.records import ToolRun
from reducer.state import CallState, Whisper

router = APIRouter(prefix=AGENT + "/chat")

_PAUSE_SECONDS = 0.2
_PLACEHOLDER = re.compile(r"\{\{ *([^{}]{1,64}?) *\}\}")
_ALWAYS_SET = ("business", "channel", "direction", "caller_number")


@dataclass(frozen=True)
class Happening:
    seq: int
    kind: Literal["stage", "tool", "whisper", "fault"]
    subject: str | ToolRun | Whisper


@router.get("")
async def show_chat(page: PageDep, node: NodeDep, agent: Built) -> Response:
    return await page.show(
        "builder/chat.html",
        agent=agent,
        talker=talking_model(node, agent),
        variables=_variables(parts_of(agent)[0]),
        happenings=[],
        call=None,
    )


@router.get("/{call_id}/live")
async def follow_chat(
    request: Request, page: PageDep, node: NodeDep, agent: Built, call: OwnCall
) -> Response:
    found(call if call.agent_id == agent.id else None, "call")

    oracle = node.settings.endpoints().get("oracle")

    async def regions() -> list[str]:
        state = await node.log.state(call.id)
        after = max(state.seq - PAGE, 0)
        events = await read_events(node.database, call.id, after, state.seq - after)
        shown = {"happenings": list(_happenings(events, state)), "oracle": oracle and oracle.model}
        return [await page.render("builder/chat_happenings.html", call=call, unmarked=unmarked, **shown)]

    probe = partial(last_seq, node.database, call.id)
    return live.stream(request, live.Subject(("test chat", call.id), probe, _PAUSE_SECONDS), regions)


def _variables(script: Script) -> dict[str, str]:
    """Those that the agent's words name, with their defaults."""
    words = " ".join(
        [script.greeting, script.prompt, *(f"{each.goal} {each.prompt}" for each in script.stages)]
    )
    named = (name for name in _PLACEHOLDER.findall(words) if name not in _ALWAYS_SET)
    return dict.fromkeys(named, "") | script.variables


def _happenings(events: Sequence[Stored], state: CallState) -> Iterator[Happening]:
    runs_shown = set()
    for seq, event, _ in events:
        match event:
            case CursorMoved(name=name, value={"stage": str(stage)}) if name == CURSOR:
                yield Happening(seq, "stage", stage)
            case ToolCalled(tool_call_id=run_id) | ToolReturned(tool_call_id=run_id):
                run = state.runs.get(run_id)
                # A move that was allowed shows as its stage.
                if run and run_id not in runs_shown and (run.name != GO_TO_STAGE or run.outcome == "failed"):
                    runs_shown.add(run_id)
                    yield Happening(seq, "tool", run)
            case WhisperIssued(whisper_id=whisper_id) if whisper_id in state.whispers:
                yield Happening(seq, "whisper", state.whispers[whisper_id])
            case PlatformError(message=message):
                yield Happening(seq, "fault", message)
