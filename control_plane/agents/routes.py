"""/v1/agents"""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Body
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError

from adapters.guide import TokenUse
from adapters.payload import MAX_ID_LENGTH
from agent_factory.fields import Strict
from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition, patched
from control_plane.agents.tokens import as_shown_to, rotated
from control_plane.audit_trail.watching import changing
from control_plane.campaigns.store import CampaignStore
from control_plane.node import Node
from control_plane.outbound import Refused
from control_plane.paging import Position
from control_plane.supervision.steps import needs_following
from control_plane.telephony.numbers import unassign_all_of
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, Holder, NodeDep, OwnAgent, Page, PagingDep, found
from control_plane.web.problems import Problem
from reducer.events import CallStarted
from reducer.state import CallState

router = APIRouter(prefix="/v1/agents", tags=["agents"], route_class=JsonRoute)

_LONGEST_OVERLAP_SECONDS = 7 * 86_400


class AgentView(Definition):
    """For a read-only or a reviewer key, each URL ends in "hidden" in place of its token."""

    id: UUID
    version: int
    created_at: datetime
    webhook_url: str
    stream_url: str
    llm_url: str
    pull_url: str
    has_webhook_secret: bool
    has_provider_api_key: bool


class AgentDetail(AgentView):
    unrecognised_events: dict[str, int]


class Version(BaseModel):
    version: int
    created_at: datetime
    definition: dict[str, Any]


class TokenRotation(Strict):
    overlap_seconds: float = Field(default=0, ge=0, le=_LONGEST_OVERLAP_SECONDS)


class Attachment(Strict):
    call_id: str = Field(min_length=1, max_length=MAX_ID_LENGTH)


class Attached(BaseModel):
    id: UUID
    provider_call_id: str


@router.post("", status_code=201)
async def create_agent(node: NodeDep, account_id: AccountId, definition: Definition) -> AgentView:
    _check(node, definition)
    agent = await node.agents.create(account_id, definition)
    node.directory.remember(agent)
    return _view(node, agent)


@router.get("")
async def list_agents(node: NodeDep, holder: Holder, paging: PagingDep) -> Page[AgentView]:
    agents = await node.agents.page(holder.account_id, paging.after, paging.limit + 1)
    return paging.page(agents, Position.of, lambda agent: _view(node, as_shown_to(holder, agent)))


@router.get("/{agent_id}")
async def get_agent(node: NodeDep, agent: OwnAgent) -> AgentDetail:
    return AgentDetail(**dict(_view(node, agent)), unrecognised_events=await node.agents.unrecognised(agent))


@router.patch("/{agent_id}")
async def change_agent(node: NodeDep, agent: OwnAgent, patch: Annotated[dict[str, Any], Body()]) -> AgentView:
    """A JSON Merge Patch of the fields that create an agent. One that changes nothing makes no new version.

    Live calls follow it from their next event, but a factory agent's keep their version.
    """

    def change(current: Agent) -> Agent:
        whole = patched(current.definition.model_dump(), current.definition.secret_fields())
        try:
            definition = Definition.model_validate(patched(whole, patch))
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        return _redefined(node, current, definition)

    return _view(node, await _edit(node, agent, change))


@router.put("/{agent_id}")
async def replace_agent(node: NodeDep, agent: OwnAgent, definition: Definition) -> AgentView:
    """The whole definition, secrets included. One that changes nothing makes no new version."""

    return _view(node, await _edit(node, agent, lambda current: _redefined(node, current, definition)))


@router.get("/{agent_id}/versions")
async def list_versions(node: NodeDep, agent: OwnAgent, paging: PagingDep) -> Page[Version]:
    """Newest first, and without secrets."""
    rows = await node.agents.history(agent, paging.after, paging.limit + 1)
    return paging.page(
        rows,
        Position.of,
        lambda row: Version(version=row.version, created_at=row.created_at, definition=row.definition),
    )


@router.post("/{agent_id}/tokens/{use}/rotate")
async def rotate_token(
    node: NodeDep, agent: OwnAgent, use: TokenUse, rotation: TokenRotation | None = None
) -> AgentView:
    """Give one of the agent's URLs a new token. The old one is refused once the overlap has passed."""
    overlap = (rotation or TokenRotation()).overlap_seconds
    return _view(node, await _edit(node, agent, lambda current: rotated(current, use, overlap)))


@router.post("/{agent_id}/calls", status_code=202)
async def attach_to_call(node: NodeDep, agent: OwnAgent, wanted: Attachment) -> Attached:
    """Follow a call in progress that no webhook announced, over the vendor's own API."""
    call = agent.call(wanted.call_id)
    if not needs_following(agent, call, CallState(seq=1, started=True)):
        raise Problem(
            409, "this agent cannot attach to calls: see its platform's page for the key and options"
        )
    await node.supervisor.record(agent, call, [CallStarted()])
    return Attached(id=call.id, provider_call_id=call.provider_call_id)


@router.delete("/{agent_id}", status_code=204)
async def delete_agent(node: NodeDep, agent: OwnAgent) -> None:
    """Its URLs stop working, its secrets are dropped, its campaigns cancelled and its numbers unassigned.

    Its calls, messages and appointments are kept.
    """
    # These come first, so that a request which fails half-way can be repeated.
    await CampaignStore(node.database, agent.account_id).cancel_all_of(agent.id)
    await unassign_all_of(node, agent)
    emptied = agent.definition.without_secrets()
    await _edit(node, agent, lambda current: replace(current, definition=emptied, deleted=True))


async def _edit(node: Node, agent: Agent, change: Callable[[Agent], Agent]) -> Agent:
    edited = found(await node.agents.edit(agent.account_id, agent.id, change), "agent")
    node.directory.remember(edited)
    return edited


def _redefined(node: Node, current: Agent, definition: Definition) -> Agent:
    changing(_differences(current.definition, definition))
    if definition.is_same_as(current.definition):
        return current
    if definition.provider != current.definition.provider:
        raise Problem(422, "provider: cannot be changed; create another agent")
    _check(node, definition)
    return replace(current, definition=definition)


def _differences(old: Definition, new: Definition) -> list[str]:
    before, after = (patched(each.model_dump(), each.secret_fields()) for each in (old, new))
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def _check(node: Node, definition: Definition) -> None:
    for name, cause in (definition.toolbox.missing_secrets() if definition.toolbox else {}).items():
        raise Problem(422, f"toolbox.{name}: {cause}")
    for name, url in definition.urls().items():
        try:
            node.outbound.check(url)
        except Refused as error:
            raise Problem(422, f"{name}: {error}") from None
    if (definition.relay_url or "").startswith(f"{node.public_url}/v1/hooks/"):
        raise Problem(422, "relay_url: must be your own server, not a webhook_url of this one")


def _view(node: Node, agent: Agent) -> AgentView:
    return AgentView(
        **agent.definition.model_dump(),
        id=agent.id,
        version=agent.version,
        created_at=agent.created_at,
        webhook_url=agent.url("webhook", node.public_url),
        stream_url=agent.url("stream", node.public_url),
        llm_url=agent.url("llm", node.public_url),
        pull_url=agent.url("pull", node.public_url),
        has_webhook_secret=agent.definition.webhook_secret is not None,
        has_provider_api_key=agent.definition.provider_api_key is not None,
    )
