"""Scenarios from a model, or from a real call. Nothing is stored."""

from functools import partial
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from agent_factory.fields import Sentence, Strict
from agent_factory.simulation.drafting import MOST_DRAFTED, draft_scenarios
from agent_factory.simulation.from_call import NoCallerTurns, scenario_from, tools_seen_in
from agent_factory.simulation.writing import suite_as_yaml
from control_plane.agents.agent import Agent
from control_plane.calls.routes import OwnCall
from control_plane.factory.routes import drafting
from control_plane.test_calls.starting import resolve
from control_plane.test_calls.target import Target, subject_of
from control_plane.usage.caps import cap_reached
from control_plane.usage.meter import meter
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep
from control_plane.web.problems import Problem
from grading.score import grade
from reducer.state import CallState

router = APIRouter(route_class=JsonRoute)

_DRAFTED = "A model drafted these scenarios. Read them before you rely on them."
_UNKNOWN_PROMPT = "You are a phone agent. Help the caller."
_REPLACE_THE_PROMPT = (
    "The agent's own prompt and tool schemas are not known here. Put them under `target`, with its "
    "`endpoint`: until then this tests a general prompt, and says nothing about your agent."
)


class ScenarioWish(Strict):
    target: Target
    count: int = Field(default=5, ge=1, le=MOST_DRAFTED)
    focus: Sentence | None = None


class WrittenSuite(BaseModel):
    """`suite` is a body for `POST /v1/test-runs`, without secrets. `yaml` is the same, with the notes."""

    suite: dict[str, Any]
    notes: list[str]
    yaml: str


@router.post("/scenario-drafts")
async def draft_suite(node: NodeDep, account_id: AccountId, wish: ScenarioWish) -> WrittenSuite:
    agent, definition = await resolve(node, account_id, wish.target)
    try:
        subject = subject_of(definition, wish.target.tools)
    except ValueError as error:
        raise Problem(422, f"target: {error}") from None
    if agent is not None and (cause := await cap_reached(node.database, agent, CallState())):
        raise Problem(429, cause)
    on_usage = None if agent is None else partial(meter, node.database, agent)
    with drafting(node):
        scenarios = await draft_scenarios(node.models, subject, wish.count, wish.focus, on_usage)
    return _written(wish.target.model_dump(mode="json", exclude_unset=True), scenarios, [_DRAFTED])


@router.get("/calls/{call_id}/scenario")
async def suite_from_call(node: NodeDep, call: OwnCall) -> WrittenSuite:
    """It holds the caller's own words."""
    state = await node.log.state(call.id, at_least=call.last_seq)
    if not state.ended:
        raise Problem(409, "the call has not ended")
    agent = await node.directory.latest(call.agent_id)
    if agent.definition.conversation is not None and not agent.deleted:
        target, notes = {"agent": str(agent.id)}, []
        tools = list(subject_of(agent.definition, ()).tools)
    else:
        target, notes = _as_a_prompt(agent, state), [_REPLACE_THE_PROMPT]
        tools = [tool["name"] for tool in tools_seen_in(state)]
    try:
        replay = scenario_from(f"Call {call.id}", state, state.report or grade(state), tools)
    except NoCallerTurns:
        raise Problem(409, "the caller said nothing in this call") from None
    return _written(target, [replay.scenario], [*replay.notes, *notes])


def _as_a_prompt(agent: Agent, state: CallState) -> dict[str, Any]:
    definition = agent.definition
    declared = {tool.name: tool.model_dump(exclude_none=True) for tool in definition.tools}
    known = (
        definition.conversation.prompt if definition.conversation else definition.proxy.socket.system_prompt
    )
    target = {
        "prompt": known or _UNKNOWN_PROMPT,
        "tools": [tool | declared.get(tool["name"], {}) for tool in tools_seen_in(state)],
        "settings": definition.model_dump(
            include={"objective", "criteria", "guardrails", "preamble"}, exclude_defaults=True
        ),
    }
    return {name: value for name, value in target.items() if value}


def _written(target: dict[str, Any], scenarios: list[dict[str, Any]], notes: list[str]) -> WrittenSuite:
    suite = {"target": target, "scenarios": scenarios}
    return WrittenSuite(suite=suite, notes=notes, yaml=suite_as_yaml(suite, notes))
