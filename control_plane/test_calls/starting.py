"""Refusing a run that cannot work, and queueing one that can."""

from collections.abc import Sequence
from uuid import UUID

from fastapi.exceptions import RequestValidationError

from agent_factory.script import Fault
from agent_factory.simulation.callers import CALLER
from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition
from control_plane.directives.assignment import undrawn
from control_plane.directives.store import DirectiveStore
from control_plane.factory.talker import NoTalkingModel
from control_plane.node import Node
from control_plane.outbound import Refused
from control_plane.test_calls.plan import Heading, Outline, Plan
from control_plane.test_calls.stand_in import create_stand_in, retire_stand_in
from control_plane.test_calls.store import KIND, Run, RunStore
from control_plane.test_calls.suite import Suite
from control_plane.test_calls.target import Target
from control_plane.web.dependencies import found
from control_plane.web.problems import Problem
from reducer.judgement import JUDGE

MOST_OPEN_RUNS = 20


async def resolve(node: Node, account_id: UUID, target: Target) -> tuple[Agent | None, Definition]:
    """The stored agent, if the target is one, and the target's definition."""
    if (definition := target.own_definition()) is not None:
        return None, definition
    assert target.agent is not None
    agent = found(await node.agents.get(account_id, target.agent), "agent")
    return agent, agent.definition


async def start_run(node: Node, account_id: UUID, suite: Suite) -> Run:
    stored, definition = await resolve(node, account_id, suite.target)
    _refuse(suite.faults(definition) or _refused_urls(node, suite.target, definition))
    _check_models(node, suite, definition)
    directive, version = await _directive(node, suite, stored)
    store = RunStore(node.database, account_id)
    if await store.count_open() >= MOST_OPEN_RUNS:
        raise Problem(429, f"an account may have at most {MOST_OPEN_RUNS} runs waiting or under way")
    agent = stored or await create_stand_in(node, account_id, definition)
    outline = Outline(
        name=suite.name,
        target=suite.target.kind,
        agent_name=definition.name,
        agent_version=agent.version,
        paired=suite.paired,
        repeats=suite.repeats,
        directive=directive,
        directive_version=version,
        models=_models(node, suite, definition),
        scenarios=[
            Heading(
                name=each.name,
                persona=each.persona,
                goal=each.goal,
                caller="script" if each.script else "model",
            )
            for each in suite.scenarios
        ],
    )
    plan = Plan(scenarios=suite.scenarios, stubs=suite.stubs, tools=suite.target.tools)
    try:
        run = await store.create(agent, outline, plan)
    except Exception:
        if stored is None:
            await retire_stand_in(node, account_id, agent.id)
        raise
    node.broker.wake(KIND, run.id)
    return run


def _refuse(faults: Sequence[Fault]) -> None:
    if faults:
        raise RequestValidationError([{"loc": ("body", *place), "msg": cause} for place, cause in faults])


def _refused_urls(node: Node, target: Target, definition: Definition) -> list[Fault]:
    """No tool's URL is ever called, so only the talking model's matter."""
    place = ("target", "endpoint") if target.kind == "prompt" else ("target", target.kind, "upstream")
    for name, url in (definition.upstream.urls() if definition.upstream else {}).items():
        try:
            node.outbound.check(url)
        except Refused as error:
            return [Fault((*place, *name.split(".")), str(error))]
    return []


def _check_models(node: Node, suite: Suite, definition: Definition) -> None:
    if definition.upstream is None and node.settings.talker() is None:
        hint = " (for a prompt, `target.endpoint`)" if suite.target.kind == "prompt" else ""
        raise Problem(409, f"{NoTalkingModel()}{hint}")
    played = next((each for each in suite.scenarios if each.script is None), None)
    if played is not None and CALLER not in node.models.roles:
        raise Problem(
            409,
            f"the scenario {played.name!r} has no script, so a model must play its caller: "
            "set SIDECAR_MODEL or SIDECAR_CALLER_MODEL on the server",
        )


def _models(node: Node, suite: Suite, definition: Definition) -> dict[str, str]:
    roles = [JUDGE, CALLER] if any(each.script is None for each in suite.scenarios) else [JUDGE]
    named = {str(role): each.model for role, each in node.models.endpoints.items() if role in roles}
    talkers = (definition.upstream, node.settings.talker())
    talker = next((each.model for each in talkers if each and each.model), None)
    return ({"talker": talker} if talker else {}) | named


async def _directive(node: Node, suite: Suite, stored: Agent | None) -> tuple[str | None, int | None]:
    if stored is None or suite.directive is not None or stored.definition.mode == "observe":
        return suite.directive or None, None
    if suite.directive_version is None:
        active = undrawn(stored)
        return active.directive, active.directive_version
    wording = await DirectiveStore(node.database, stored).wording(suite.directive_version)
    if wording is None:
        raise Problem(422, f"directive_version: the agent has no version {suite.directive_version}")
    return wording.text, wording.version
