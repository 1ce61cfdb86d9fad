"""The settings that send a Vapi assistant's server messages to us.

Vapi sends each message to one address only: the tool's, else the assistant's, the phone number's or the
organisation's. So setting the assistant's hides the last two.
"""

from typing import Any

from adapters.actions import ApiRequest
from adapters.base import Malformed
from adapters.connecting import NO_WEBHOOK, CannotConnect, Connector, Found, Plan, VendorSettings, Wish
from adapters.payload import field, identifier, items, mapping, text
from adapters.vapi.authentication import VapiOptions
from adapters.vendor_api import Exchange, api_path

DEFAULT_MESSAGES = [
    "conversation-update",
    "end-of-call-report",
    "function-call",
    "hang",
    "speech-update",
    "status-update",
    "tool-calls",
    "transfer-destination-request",
    "handoff-destination-request",
    "user-interrupted",
    "assistant.started",
]
_NEEDED_MESSAGES = [
    "status-update",
    "transcript",
    "conversation-update",
    "speech-update",
    "user-interrupted",
    "end-of-call-report",
]
_FINALS_ONLY = 'transcript[transcriptType="final"]'
_MOST_NUMBERS = 1000
_MOVE_IT = "Set that server, with its credential, on the assistant itself, and run this again."


class VapiConnector(Connector):
    def find(self, vendor_id: str) -> Exchange[Found]:
        assistant = yield ApiRequest("GET", api_path("/assistant/{}", vendor_id))
        if text(assistant, "id") is None:
            raise Malformed("it is not an assistant")
        numbers = yield ApiRequest("GET", "/phone-number", query={"limit": str(_MOST_NUMBERS)})
        if not isinstance(numbers, list):
            raise Malformed("it is not a list of phone numbers")
        tools = list(items(assistant, "model", "tools"))
        for tool_id in filter(None, map(identifier, items(assistant, "model", "toolIds"))):
            tools.append((yield ApiRequest("GET", api_path("/tool/{}", tool_id))))
        settings = {name: field(assistant, name) for name in ("server", "serverMessages")}
        return Found(settings, {"assistant": assistant, "numbers": numbers, "tools": tools})

    def write(self, vendor_id: str, settings: VendorSettings) -> Exchange[None]:
        yield ApiRequest("PATCH", api_path("/assistant/{}", vendor_id), settings)

    def webhook_in(self, settings: VendorSettings) -> str | None:
        return text(settings, "server", "url") or None

    def plan(self, found: Found, wish: Wish) -> Plan:
        assert isinstance(wish.options, VapiOptions)
        assistant = found.context["assistant"]
        notes: list[str] = []
        _refuse_hidden_settings(assistant, "assistant")
        server = mapping(found.settings, "server")
        if not text(server, "url"):
            server = _inherited_server(found, wish, notes) or server
        relay_url = text(server, "url") or None
        if relay_url and server.get("staticIpAddressesEnabled"):
            raise CannotConnect(
                "Your server expects Vapi's static IP addresses, and relayed messages would come from ours. "
                "Allow this deployment's address, turn staticIpAddressesEnabled off, and run this again."
            )
        messages = field(found.settings, "serverMessages")
        messages = messages if isinstance(messages, list) else DEFAULT_MESSAGES
        _mind_replies(found.context["tools"], messages, relay_url, notes)
        _mind_control(assistant, wish.options, notes)
        has = [*messages, "transcript"] if _FINALS_ONLY in messages else messages
        added = [message for message in _NEEDED_MESSAGES if message not in has]
        server = _authenticated(server, wish.webhook_secret, wish.options, notes)
        return Plan(
            settings={"server": server | {"url": wish.webhook_url}, "serverMessages": [*messages, *added]},
            relay_url=relay_url,
            added_events=added,
            notes=notes,
        )


def _refuse_hidden_settings(holder: Any, kind: str) -> None:
    if field(holder, "isServerUrlSecretSet") or (
        text(holder, "serverUrl") and not text(holder, "server", "url")
    ):
        raise CannotConnect(
            f"The {kind} has an old-style serverUrl or secret, which could not be put back. "
            "Move it to server.url and a credential, and run this again."
        )


def _inherited_server(found: Found, wish: Wish, notes: list[str]) -> dict[str, Any]:
    """The server that has had this assistant's messages so far, headers and credential included."""
    if wish.account_webhook is None:
        raise CannotConnect(
            "This assistant has no server URL of its own. Ours would hide the organisation's, which the API "
            f"does not show. If there is none, say --account-webhook {NO_WEBHOOK}. If there is: {_MOVE_IT}"
        )
    if wish.account_webhook != NO_WEBHOOK:
        raise CannotConnect(
            f"The organisation's server settings cannot be copied through the API. {_MOVE_IT}"
        )
    numbers, assistant_id = found.context["numbers"], found.context["assistant"]["id"]
    if len(numbers) >= _MOST_NUMBERS:
        raise CannotConnect(f"There are too many phone numbers to find the server that they use. {_MOVE_IT}")
    # A number that has no assistant may be given this one, by its server or by a squad.
    own = [number for number in numbers if text(number, "assistantId") == assistant_id]
    if (
        any(text(number, "server", "url") and not text(number, "assistantId") for number in numbers)
        and not own
    ):
        raise CannotConnect(
            "A phone number with no fixed assistant has a server URL, which ours would hide on its calls "
            f"with this assistant. {_MOVE_IT}"
        )
    for number in own:
        _refuse_hidden_settings(number, "phone number")
    servers = [mapping(number, "server") if text(number, "server", "url") else {} for number in own]
    if any(server != servers[0] for server in servers):
        raise CannotConnect(f"This assistant's phone numbers use different servers. Choose one. {_MOVE_IT}")
    server = servers[0] if servers else {}
    if server:
        notes.append("Your server is taken from the assistant's phone numbers. It will get web calls too.")
    if any(text(number, "server", "url") not in (None, server.get("url")) for number in numbers):
        notes.append(
            "Other phone numbers have servers of their own. "
            "Those will not hear of calls that this assistant takes or makes on them."
        )
    return server


def _mind_replies(tools: list[Any], messages: list[Any], relay_url: str | None, notes: list[str]) -> None:
    inheriting = [
        tool for tool in tools if text(tool, "type") == "function" and not text(tool, "server", "url")
    ]
    if relay_url is None:
        inheriting = [tool for tool in inheriting if not field(tool, "async")]
    names = ", ".join(text(tool, "function", "name") or "(unnamed)" for tool in inheriting)
    if relay_url is not None and names:
        notes.append(
            f"These tools have no server of their own, so they will run through Sidecar and fail while it is "
            f"down: {names}. Give each a server.url to keep Sidecar off their path."
        )
    elif names:
        raise CannotConnect(f"These tools would be sent to Sidecar, which cannot run them: {names}.")
    if relay_url is None and "phone-call-control" in messages:
        raise CannotConnect("serverMessages has phone-call-control, which would leave hanging up to Sidecar.")


def _mind_control(assistant: Any, options: VapiOptions, notes: list[str]) -> None:
    if field(assistant, "monitorPlan", "controlEnabled") is False:
        notes.append("No whisper can be sent until you turn on monitorPlan.controlEnabled.")
    elif field(assistant, "monitorPlan", "controlAuthenticationEnabled") and not options.public_key:
        notes.append("No whisper can be sent until the agent has provider_options.public_key.")


def _authenticated(
    server: dict[str, Any], secret: str | None, options: VapiOptions, notes: list[str]
) -> dict[str, Any]:
    """The operator's headers and credential stay, for the relay passes them on. Our secret must pass too."""
    headers = {name.lower(): value for name, value in mapping(server, "headers").items()}
    if server.get("credentialId"):
        notes.append(
            "Your credential stays on the assistant, and its headers are passed on. "
            "A signature that covers the URL will no longer match."
            + (" The agent's webhook_secret must be that credential's secret." if secret else "")
        )
        return server
    tokens = (headers.get(name) for name in ("x-vapi-secret", options.token_header.lower()))
    if secret is None or any(token in (secret, f"Bearer {secret}") for token in tokens):
        return server
    if "x-vapi-secret" in headers:
        raise CannotConnect(
            "The assistant's X-Vapi-Secret is not the agent's webhook_secret, so every message would be "
            "refused. Set webhook_secret to that value."
        )
    notes.append("The agent's webhook_secret is added as the header X-Vapi-Secret.")
    return server | {"headers": mapping(server, "headers") | {"X-Vapi-Secret": secret}}
