"""Previewing, making and undoing the settings that connect a vendor's agent to one of ours.

The order of an apply keeps the operator's webhook working wherever it stops: the way back is saved, then
the relay is put in place, and only then is the vendor told, in one request.
"""

import asyncio
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
from cryptography.exceptions import InvalidTag

from adapters.connecting import CannotConnect, Connector, Found, Plan, VendorSettings, Wish, restored
from adapters.plain_text import counted, one_line
from adapters.retell.connect import RetellConnector
from adapters.vapi.connect import VapiConnector
from control_plane.agents.agent import Agent
from control_plane.agents.directory import REFRESH_SECONDS
from control_plane.audit_trail.commands import record_command
from control_plane.node import Node
from control_plane.outbound import Outbound, OutboundError, Refused
from control_plane.vendors.client import VendorClient, VendorError
from sidecar_oracle.data.files import whole_or_nothing
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import explained

_CONNECTORS: dict[str, Connector] = {"vapi": VapiConnector(), "retell": RetellConnector()}
_TRIES = 3
_PROBE_SECONDS = 10.0
_UNTIL_EVERY_NODE_KNOWS = 1.5 * REFRESH_SECONDS


class Order(NamedTuple):
    platform: str
    vendor_id: str
    account: str
    agent: str
    account_webhook: str | None


class WayBack(msgspec.Struct, frozen=True, kw_only=True):
    """`applied` holds each form that our changes may have at the vendor, as a write can fail unseen."""

    vendor_id: str
    before: VendorSettings
    applied: list[VendorSettings]
    account_webhook: str | None
    relay_url: str | None


async def carry_out(node: Node, data_dir: Path, order: Order, step: str) -> None:
    agent = await _agent(node, order)
    variable = f"{order.platform.upper()}_API_KEY"
    key = agent.definition.provider_api_key or os.environ.get(variable, "").strip()
    if not key or agent.adapter.api is None:
        raise StartupError(f"Set {variable}, or give the agent a provider_api_key.")
    client = VendorClient(node.outbound, agent.adapter.api, key, agent.options)
    link = _Link(
        node, agent, order, client, _CONNECTORS[order.platform], data_dir / "connections" / str(agent.id)
    )
    try:
        await (link.undo() if step == "undo" else link.connect(is_preview=step == "preview"))
    except CannotConnect as error:
        raise StartupError(f"{one_line(str(error))} Nothing was changed.") from None
    except VendorError as error:
        raise StartupError(f"Cannot read {link.title}: {error}.") from None


def require_public(public_url: str, api_url: str) -> None:
    """A vendor that is itself on a private network, as behind a gateway, may be given a private address."""
    if not public_url:
        raise StartupError("Set SIDECAR_PUBLIC_URL to the https address at which the platform can reach us.")
    if not _is_public(public_url) and _is_public(api_url):
        raise StartupError(
            f"SIDECAR_PUBLIC_URL ({_origin(public_url)}) is not a public https address, "
            "so the platform could not reach it. Use your deployment's address, or a tunnel's."
        )


@dataclass(frozen=True)
class _Link:
    node: Node
    agent: Agent
    order: Order
    client: VendorClient
    connector: Connector
    file: Path

    @property
    def title(self) -> str:
        return f"{self.agent.adapter.capabilities.title}'s {self.order.vendor_id}"

    async def connect(self, *, is_preview: bool) -> None:
        api_url = self.agent.definition.provider_options.get("api_url") or self.client.api.default_url
        require_public(self.node.public_url, api_url)
        saved, found = self._load(), await self._find()
        before = self._without_our_changes(found.settings, saved)
        account_webhook = self.order.account_webhook or (saved.account_webhook if saved else None)
        plan = self._plan(Found(before, found.context), account_webhook, saved)
        agent_changes = {
            name: value
            for name, value in self._agent_fields(plan).items()
            if getattr(self.agent.definition, name) != value
        }
        if plan.settings == found.settings and not agent_changes:
            print(f"{self.title} is already connected. Nothing to change.")
            return
        self._show(found.settings, plan, stores_key="provider_api_key" in agent_changes)
        if is_preview:
            print("This is a preview. Add --apply to make these changes.")
            return

        await self._probe()
        way_back = WayBack(
            vendor_id=self.order.vendor_id,
            before=before,
            applied=[found.settings, plan.settings],
            account_webhook=account_webhook,
            relay_url=plan.relay_url,
        )
        self._save(way_back)
        await self._record("agent.connect", list(agent_changes))
        if agent_changes:
            await self.node.agents.edit(
                self.agent.account_id,
                self.agent.id,
                lambda agent: replace(agent, definition=agent.definition.model_copy(update=agent_changes)),
            )
        # Also when nothing changed just now: a run that was cut short may have changed it a moment ago.
        await asyncio.sleep(_UNTIL_EVERY_NODE_KNOWS)
        stored = await self._write(plan.settings)
        self._save(msgspec.structs.replace(way_back, applied=[*way_back.applied, stored]))
        print("Connected. To put back what was there, run this with --undo in place of --apply.")

    async def undo(self) -> None:
        saved, found = self._load(), await self._find()
        if saved is None:
            if self._is_ours(self.connector.webhook_in(found.settings)):
                raise CannotConnect(f"{self.title} points here, but {self.file.parent} has no record of it.")
            print(f"{self.title} is not connected. Nothing to undo.")
            return
        before = self._without_our_changes(found.settings, saved)
        if before != found.settings:
            await self._write(before)
        await self._record("agent.disconnect", [])
        with explained(f"Cannot remove {self.file}"):
            self.file.unlink()
        kept = "" if before == saved.before else ", apart from your own changes since"
        print(f"{self.title} is as it was{kept}.")
        if self.agent.definition.relay_url:
            print("The agent keeps its relay_url, for calls and published versions that still point here.")

    async def _record(self, action: str, fields: list[str]) -> None:
        await record_command(
            self.node.database, self.agent.account_id, action, fields=fields, agent=self.agent.id
        )

    def _without_our_changes(self, settings: VendorSettings, saved: WayBack | None) -> VendorSettings:
        if saved is None:
            return settings
        return {
            name: restored(value, saved.before[name], [applied[name] for applied in saved.applied])
            for name, value in settings.items()
        }

    def _plan(self, found: Found, account_webhook: str | None, saved: WayBack | None) -> Plan:
        wish = Wish(
            webhook_url=self.agent.url("webhook", self.node.public_url),
            webhook_secret=self.agent.definition.webhook_secret,
            api_key=self.client.key,
            options=self.agent.options,
            account_webhook=account_webhook,
        )
        plan, relay_url = self.connector.plan(found, wish), self.agent.definition.relay_url
        if self._is_ours(plan.relay_url):  # It was pointed here by hand.
            return msgspec.structs.replace(plan, relay_url=relay_url)
        if relay_url not in (None, plan.relay_url, saved and saved.relay_url):
            raise CannotConnect("The agent already relays to another server. Remove its relay_url first.")
        if plan.relay_url is None:
            return plan
        if plan.relay_url.startswith(f"{self.node.public_url}/v1/hooks/"):
            raise CannotConnect(f"{self.title} is connected to another Sidecar agent. Undo that first.")
        if "{{" in plan.relay_url:
            raise CannotConnect("Your webhook's address has a {{variable}}, which the relay cannot fill in.")
        try:
            self.node.outbound.check(plan.relay_url)
        except Refused as error:
            raise CannotConnect(f"Your webhook could not be relayed: {error}.") from None
        if not plan.relay_url.startswith(("http://", "https://")):
            raise CannotConnect("Your webhook's address must begin with https://.")
        return plan

    def _agent_fields(self, plan: Plan) -> dict[str, Any]:
        skips = plan.added_events if plan.relay_url else []
        fields: dict[str, Any] = {"relay_url": plan.relay_url, "relay_skips": skips}
        return fields | {"provider_api_key": self.client.key} if self.connector.whispers_need_key else fields

    def _show(self, current: VendorSettings, plan: Plan, *, stores_key: bool) -> None:
        """A URL's path can be a credential, so only hosts are shown."""
        old, events = self.connector.webhook_in(current), ", ".join(plan.added_events)
        lines = [
            self.title,
            f"  webhook: {_origin(old) if old else 'none'} -> Sidecar at {self.node.public_url}",
            f"  events added: {events or 'none'}",
            f"Sidecar agent {self.agent.id} ({one_line(self.agent.definition.name)})",
            f"  relay_url: {_origin(plan.relay_url) if plan.relay_url else 'none'}",
        ]
        if stores_key:
            lines.append("  provider_api_key: taken from the environment and stored encrypted, for whispers")
        notes = list(plan.notes)
        if plan.relay_url:
            notes.append("Your server will get its webhooks through Sidecar, and none while Sidecar is down.")
        print(*lines, *(f"Note: {one_line(note)}" for note in notes), sep="\n", flush=True)

    async def _probe(self) -> None:
        url = f"{self.node.public_url}/healthz"
        try:
            status = (await self.node.outbound.request("GET", url, timeout=_PROBE_SECONDS)).status
        except OutboundError as error:
            raise CannotConnect(f"Sidecar does not answer at SIDECAR_PUBLIC_URL: {error}.") from None
        if status != 200:
            raise CannotConnect(f"Sidecar does not answer at SIDECAR_PUBLIC_URL: /healthz gave {status}.")

    async def _find(self) -> Found:
        return await self.client.run(self.connector.find(self.order.vendor_id), tries=_TRIES)

    async def _write(self, settings: VendorSettings) -> VendorSettings:
        """Returns the settings as the vendor then holds them."""
        advice = "Your own webhook still works. Run this again, or with --undo."
        try:
            await self.client.run(self.connector.write(self.order.vendor_id, settings), tries=_TRIES)
            stored = (await self._find()).settings
        except VendorError as error:
            raise StartupError(f"The change to {self.title} was not confirmed: {error}. {advice}") from None
        if self.connector.webhook_in(stored) != self.connector.webhook_in(settings):
            raise StartupError(f"The change to {self.title} was accepted but did not take. {advice}")
        return stored

    def _is_ours(self, url: str | None) -> bool:
        return f"/v1/hooks/{self.agent.id}/" in (url or "")

    def _load(self) -> WayBack | None:
        with explained(f"Cannot read {self.file}"):
            if not self.file.exists():
                return None
            sealed = self.file.read_bytes()
        try:
            plain = self.node.vault.unseal(sealed.decode(), self.agent.id.bytes)
        except (InvalidTag, ValueError):
            raise CannotConnect(f"{self.file} is damaged, or belongs to another database.") from None
        saved = msgspec.json.decode(plain, type=WayBack)
        if saved.vendor_id != self.order.vendor_id:
            raise CannotConnect(
                f"The agent is connected to {saved.vendor_id}. Undo that, or use another agent."
            )
        return saved

    def _save(self, way_back: WayBack) -> None:
        sealed = self.node.vault.seal(msgspec.json.encode(way_back).decode(), self.agent.id.bytes)
        with explained(f"Cannot write {self.file}"):
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with whole_or_nothing(self.file) as file:
            file.write(f"{sealed}\n".encode())


async def _agent(node: Node, order: Order) -> Agent:
    account_id = await node.keys.account_named(order.account)
    matching = [
        agent
        for agent in node.directory.all()
        if (agent.account_id, agent.definition.provider) == (account_id, order.platform)
        and order.agent in (str(agent.id), agent.definition.name)
    ]
    if len(matching) != 1:
        raise StartupError(
            f"The account {order.account!r} has {counted(len(matching), f'{order.platform} agent')} with the "
            f"id or name {order.agent!r}. `GET /v1/agents` lists them, and `POST /v1/agents` makes one."
        )
    return matching[0]


def _is_public(url: str) -> bool:
    try:
        Outbound().check(url)
    except Refused:
        return False
    return True


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
