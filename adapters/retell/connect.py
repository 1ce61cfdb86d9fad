"""The settings that send a Retell agent's webhooks to us."""

from adapters.actions import ApiRequest
from adapters.base import Malformed
from adapters.connecting import NO_WEBHOOK, CannotConnect, Connector, Found, Plan, VendorSettings, Wish
from adapters.payload import field, items, text
from adapters.vendor_api import Exchange, api_path

_DEFAULT_EVENTS = ["call_started", "call_ended", "call_analyzed"]
_NEEDED_EVENTS = ["call_started", "transcript_updated", "call_ended"]


class RetellConnector(Connector):
    whispers_need_key = True

    def find(self, vendor_id: str) -> Exchange[Found]:
        agent = yield ApiRequest("GET", api_path("/get-agent/{}", vendor_id))
        if text(agent, "agent_id") is None:
            raise Malformed("it is not an agent")
        return Found({name: field(agent, name) for name in ("webhook_url", "webhook_events")}, {})

    def write(self, vendor_id: str, settings: VendorSettings) -> Exchange[None]:
        yield ApiRequest("PATCH", api_path("/update-agent/{}", vendor_id), settings)

    def webhook_in(self, settings: VendorSettings) -> str | None:
        return text(settings, "webhook_url") or None

    def plan(self, found: Found, wish: Wish) -> Plan:
        existing = self.webhook_in(found.settings) or wish.account_webhook
        if existing is None:
            raise CannotConnect(
                "This agent has no webhook of its own. Ours would hide the account's, which the API does "
                f"not show: give its address with --account-webhook, or say --account-webhook {NO_WEBHOOK}."
            )
        events = items(found.settings, "webhook_events") or _DEFAULT_EVENTS
        added = [event for event in _NEEDED_EVENTS if event not in events]
        notes = ["Retell changes the latest draft. Publish it, and point your numbers at that version."]
        if wish.webhook_secret not in (None, wish.api_key):
            notes.append(
                "The agent's webhook_secret is not this API key. Unless it is the key that Retell signs "
                "webhooks with, every webhook will be refused and none passed on."
            )
        return Plan(
            settings={"webhook_url": wish.webhook_url, "webhook_events": [*events, *added]},
            relay_url=None if existing == NO_WEBHOOK else existing,
            added_events=added,
            notes=notes,
        )
