"""The agent's `pull_url`. A reply waits on both routes, so they answer from memory if they must."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any
from uuid import uuid4

from fastapi import APIRouter, Request, Response
from msgspec.structs import replace

from adapters.base import Malformed
from adapters.payload import decode_json, field, identifier, tool_arguments
from control_plane.admission.errors import Busy
from control_plane.agents.agent import Agent
from control_plane.delivery.handover import current_notes
from control_plane.directives.assignment import withholding
from control_plane.ingest.inbound import call_id_in_query
from control_plane.limits import MAX_WEBHOOK_BYTES
from control_plane.log.call_log import Erased
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.refusals.noting import note_refusal
from control_plane.supervision import steps
from control_plane.web.bodies import declared_size, json_reply, read_body
from control_plane.web.dependencies import admitted_agent, node_of
from reducer.events import CallStarted, Event, ToolCalled, ToolReturned
from reducer.state import CallState, Whisper

router = APIRouter(prefix="/v1/pulls/{agent_id}/{token}", include_in_schema=False)

_REFRESH_SECONDS = 0.1
_REPORT_SECONDS = 0.5


@router.api_route("", methods=["GET", "POST"])
async def pull(request: Request) -> Response:
    node, agent, call, _ = await _read(request)
    if not node.intake.is_overloaded(agent):
        await _within(node, _REFRESH_SECONDS, _refresh(node, agent, call))
    notes = _notes(agent, node.log.cached(call.id))
    node.courier.handed_over(
        call, [note for note in notes if note.status in ("issued", "unsupported")], "pulled"
    )
    return json_reply({"note": " ".join(note.decision.text for note in notes)})


@router.post("/tool-results")
async def report_tool_result(request: Request) -> Response:
    node, agent, call, body = await _read(request)
    report = _Report(body)
    stored = await _within(node, _REPORT_SECONDS, _store(request, agent, call, report))
    notes = [note for note in _notes(agent, node.log.cached(call.id)) if note.decision.kind == "whisper"]
    # The others are on their way by the platform's own channel.
    stranded = [note for note in notes if note.status in ("unsupported", "failed")]
    node.courier.handed_over(call, stranded, "handed to the tool server")
    return json_reply(
        {
            "stored": stored,
            "note": " ".join(note.decision.text for note in notes),
            "whispers": [{"whisper_id": note.id, "text": note.decision.text} for note in notes],
        }
    )


class _Report:
    def __init__(self, body: Any) -> None:
        error = field(body, "error")
        self._name = identifier(body, "name")
        self._given_id = identifier(body, "tool_call_id")
        self._arguments = tool_arguments(field(body, "arguments"))
        if self._name is None and self._given_id is None:
            raise Malformed("give the tool's name, or the platform's tool_call_id")
        if not error and "result" not in body:
            raise Malformed("give the tool's result, or an error")
        self._returned = ToolReturned(
            tool_call_id=f"reported-{uuid4().hex[:12]}",
            name=self._name,
            result=error or body["result"],
            status="error" if error else None,
        )

    def events(self, state: CallState) -> list[Event]:
        run_id = self._given_id or self._unanswered_run(state) or self._returned.tool_call_id
        returned = replace(self._returned, tool_call_id=run_id)
        if self._name is None or run_id in state.runs:
            return [returned]
        return [ToolCalled(tool_call_id=run_id, name=self._name, arguments=self._arguments), returned]

    def _unanswered_run(self, state: CallState) -> str | None:
        """The latest run of this tool that the platform announced without showing its result."""
        runs = [run for run in state.recent_runs() if run.name == self._name]
        return next((run.id for run in reversed(runs) if run.outcome in ("pending", "unknown")), None)


async def _read(request: Request) -> tuple[Node, Agent, CallRef, Any]:
    agent = await admitted_agent(request, "pull")
    content = await read_body(request, MAX_WEBHOOK_BYTES)
    body = decode_json(content) if content else {}
    provider_call_id = identifier(body, "call_id") or call_id_in_query(request.query_params)
    if provider_call_id is None or not isinstance(body, dict):
        raise Malformed("give the provider's call_id, in a JSON object or in the query")
    return node_of(request), agent, agent.call(provider_call_id), body


async def _within(node: Node, seconds: float, job: Coroutine[Any, Any, bool | None]) -> bool:
    """Whether a job succeeded in time. It carries on if it is late."""
    task = node.background.start(job)
    await asyncio.wait((task,), timeout=seconds)
    return task.done() and not task.cancelled() and task.exception() is None and task.result() is not False


async def _refresh(node: Node, agent: Agent, call: CallRef) -> None:
    """Another node may have had the call's latest event. And the first pull can come before any."""
    with suppress(Erased):
        state = await node.log.state(call.id)
        if not state.started and (agent.definition.preamble or agent.standing.has_text):
            await node.supervisor.record(agent, call, [CallStarted()])


async def _store(request: Request, agent: Agent, call: CallRef, report: _Report) -> bool:
    node = node_of(request)

    def build(change: Change) -> None:
        steps.record(change, agent, report.events(change.state), node.vault)

    try:
        with await node.intake.admit(agent, call, size=declared_size(request)):
            await node.supervisor.apply_input(agent, call, build)
    except Busy as refusal:
        note_refusal(request, refusal)
        return False
    return True


def _notes(agent: Agent, state: CallState | None) -> list[Whisper]:
    return [] if state is None or withholding(agent, state) else current_notes(state)
