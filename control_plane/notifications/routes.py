"""/v1/webhooks"""

import time
from typing import Annotated, Any
from uuid import UUID, uuid4

from fastapi import APIRouter, Body, Depends
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError
from sqlalchemy import Select, select

from agent_factory.fields import Strict
from control_plane.agents.definition import patched
from control_plane.node import Node
from control_plane.notifications import outbox
from control_plane.notifications.endpoint import Endpoint, EndpointSettings
from control_plane.notifications.endpoint_store import MOST_ENDPOINTS, EndpointStore
from control_plane.notifications.message import TEST, Message, MessageType
from control_plane.notifications.outbox import Delivery, Status
from control_plane.notifications.tables import webhook_deliveries as deliveries
from control_plane.notifications.views import (
    DeliveryView,
    WebhookView,
    WebhookWithSecret,
    delivery_view,
    webhook_view,
    with_secret,
)
from control_plane.outbound import Refused
from control_plane.paging import Position, newest_first
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep, Page, PagingDep, found
from control_plane.web.problems import Problem

router = APIRouter(prefix="/v1/webhooks", tags=["webhooks"], route_class=JsonRoute)

_DAY = 86_400


class Rotation(Strict):
    overlap_seconds: float = Field(default=_DAY, ge=0, le=7 * _DAY)


async def _store(node: NodeDep, account_id: AccountId) -> EndpointStore:
    return EndpointStore(node.database, node.vault, account_id)


Store = Annotated[EndpointStore, Depends(_store)]


async def _own_endpoint(store: Store, webhook_id: UUID) -> Endpoint:
    return found(await store.get(webhook_id), "webhook")


OwnEndpoint = Annotated[Endpoint, Depends(_own_endpoint)]


@router.post("", status_code=201)
async def create_webhook(
    node: NodeDep, account_id: AccountId, store: Store, settings: EndpointSettings
) -> WebhookWithSecret:
    """The signing secret is shown here, and never again."""
    await _check(node, account_id, settings)
    if (endpoint := await store.create(settings)) is None:
        raise Problem(409, f"an account may have at most {MOST_ENDPOINTS} webhooks; delete one first")
    return with_secret(endpoint)


@router.get("")
async def list_webhooks(store: Store, paging: PagingDep) -> Page[WebhookView]:
    endpoints = await store.page(paging.after, paging.limit + 1)
    return paging.page(endpoints, Position.of, webhook_view)


@router.get("/{webhook_id}")
async def get_webhook(endpoint: OwnEndpoint) -> WebhookView:
    return webhook_view(endpoint)


@router.patch("/{webhook_id}")
async def change_webhook(
    node: NodeDep,
    account_id: AccountId,
    store: Store,
    endpoint: OwnEndpoint,
    patch: Annotated[dict[str, Any], Body()],
) -> WebhookView:
    """A JSON Merge Patch of the fields that create a webhook. Disabling it cancels what is pending."""

    def settings_of(current: Endpoint) -> EndpointSettings:
        try:
            return EndpointSettings.model_validate(
                patched({**dict(current.options), "url": current.url}, patch)
            )
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None

    await _check(node, account_id, settings_of(endpoint), endpoint)
    changed = await store.edit(
        endpoint.id, lambda current: current.reset_to(settings_of(current), time.time())
    )
    return webhook_view(found(changed, "webhook"))


@router.delete("/{webhook_id}", status_code=204)
async def delete_webhook(store: Store, endpoint: OwnEndpoint) -> None:
    """Its deliveries go with it, sent or not."""
    await store.delete(endpoint.id)


@router.post("/{webhook_id}/secret/rotate")
async def rotate_webhook_secret(
    store: Store, endpoint: OwnEndpoint, rotation: Rotation | None = None
) -> WebhookWithSecret:
    """A new secret. During the overlap, each request is signed with the old one too."""
    overlap = (rotation or Rotation()).overlap_seconds
    rotated = await store.edit(endpoint.id, lambda current: current.rotated(time.time(), overlap))
    return with_secret(found(rotated, "webhook"))


@router.post("/{webhook_id}/test", status_code=202)
async def send_test_message(node: NodeDep, endpoint: OwnEndpoint) -> DeliveryView:
    """It is tried once, even if the webhook is disabled."""
    message = Message(type=TEST, key=uuid4().hex, at=time.time(), data={"webhook_id": str(endpoint.id)})
    async with node.database.transaction() as connection:
        delivery = await outbox.add(connection, endpoint, message)
    return _started(node, delivery)


@router.get("/{webhook_id}/deliveries")
async def list_deliveries(
    node: NodeDep,
    endpoint: OwnEndpoint,
    paging: PagingDep,
    status: Status | None = None,
    type: MessageType | None = None,
    call: UUID | None = None,
) -> Page[DeliveryView]:
    """Newest first, each with its attempts."""
    wanted = {"status": status, "type": type, "call_id": call}
    query = _deliveries_to(endpoint).filter_by(**{name: value for name, value in wanted.items() if value})
    async with node.database.transaction() as connection:
        rows = await connection.execute(newest_first(query, deliveries, paging.after).limit(paging.limit + 1))
    return paging.page(rows.all(), Position.of, delivery_view)


@router.get("/{webhook_id}/deliveries/{delivery_id}")
async def get_delivery(node: NodeDep, endpoint: OwnEndpoint, delivery_id: UUID) -> DeliveryView:
    async with node.database.transaction() as connection:
        rows = await connection.execute(_deliveries_to(endpoint).filter_by(id=delivery_id))
    return delivery_view(found(rows.first(), "delivery"))


@router.post("/{webhook_id}/deliveries/{delivery_id}/resend", status_code=202)
async def resend_delivery(node: NodeDep, endpoint: OwnEndpoint, delivery_id: UUID) -> DeliveryView:
    """Send it now, under the same `webhook-id`, and start its retries afresh."""
    async with node.database.transaction() as connection:
        rows = await connection.execute(_deliveries_to(endpoint).filter_by(id=delivery_id).with_for_update())
        delivery = found(rows.first(), "delivery")
        if not endpoint.options.enabled and delivery.type != TEST:
            raise Problem(409, "the webhook is disabled; set enabled to true first")
        restarted = await outbox.start_over(connection, delivery)
    return _started(node, restarted)


def _deliveries_to(endpoint: Endpoint) -> Select[Any]:
    return select(deliveries).where(deliveries.c.endpoint_id == endpoint.id)


def _started(node: Node, delivery: Delivery | None) -> DeliveryView:
    pending = found(delivery, "delivery")
    node.broker.wake(*outbox.wake_for(pending))
    return delivery_view(pending)


async def _check(
    node: Node, account_id: UUID, settings: EndpointSettings, was: Endpoint | None = None
) -> None:
    """Only what is new, so that an agent deleted since, or a stricter guard, blocks no other change."""
    if was is None or settings.url != was.url:
        try:
            node.outbound.check(settings.url)
        except Refused as error:
            raise Problem(422, f"url: {error}") from None
    known = was.options.agents if was else None
    for agent_id in set(settings.agents or ()).difference(known or ()):
        if await node.agents.get(account_id, agent_id) is None:
            raise Problem(422, f"agents: there is no agent {agent_id}")
