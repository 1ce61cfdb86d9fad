"""The contract between a platform and the core. Adapters are pure: what they remember is in Σ."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, Literal

from msgspec import Struct

from adapters.actions import Action
from adapters.capabilities import Capabilities
from adapters.guide import Guide
from adapters.llm_socket import LlmSocket
from adapters.vendor_api import OptionsT, VendorApi
from reducer.config import Sight
from reducer.decisions import Decision
from reducer.events import Event
from reducer.state import CallState

# `stream` is the operator's copy of a call's frames. We open a `dialled` socket; the vendor opens an
# `accepted` one.
Channel = Literal["webhook", "relay_reply", "stream", "dialled", "accepted", "polled"]
Direction = Literal["server", "client"]


class Malformed(ValueError):
    """The message cannot be understood. The text names the cause and is shown to the sender.

    A text that may quote the message comes with an `unquoted` one, which is fit to be stored.
    """

    def __init__(self, text: str, unquoted: str | None = None) -> None:
        super().__init__(text)
        self.unquoted = unquoted or text


class Unauthentic(ValueError):
    """The signature is missing, wrong or stale. The text quotes nothing from the request."""


class Unsigned(Unauthentic):
    pass


class Stale(Unauthentic):
    pass


class NeverSigned(Unauthentic):
    """The agent has a secret, and its platform has no signature to check against it."""


class Message(Struct, frozen=True):
    """One decoded input. `server` means that the platform sent it, `client` that it was sent to it.

    The body of a `relay_reply` is `{"request", "status", "reply"}`: the webhook, and what the operator's
    server answered. Where it gave no answer, `status` is null and `reply` says why.
    """

    body: Any
    channel: Channel = "webhook"
    direction: Direction = "server"


class SignedRequest(Struct, frozen=True):
    """A request as received, with lower-case header names, and the time at which it came."""

    headers: Mapping[str, str]
    body: bytes
    now: float
    url: str = ""


class PastCall(Struct, frozen=True):
    """A finished call read from a platform's post-call record."""

    provider_call_id: str | None
    events: list[Event]
    sight: Sight = Sight()


class Adapter(ABC, Generic[OptionsT]):
    name: ClassVar[str]
    capabilities: ClassVar[Capabilities]
    guide: ClassVar[Guide]
    options_type: type[OptionsT]
    api: VendorApi[OptionsT] | None = None
    llm_socket: LlmSocket | None = None

    @abstractmethod
    def call_id(self, message: Message) -> str | None:
        """The platform's id for the call, if this webhook carries one."""

    @abstractmethod
    def parse(self, message: Message, state: CallState) -> list[Event]:
        """The events in a message. Raises `Malformed`, and nothing else."""

    @abstractmethod
    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: OptionsT
    ) -> Action | None:
        """The native form of a decision, or None where the platform cannot carry it."""

    def message_type(self, message: Message) -> str | None:
        """The name under which an operator subscribes to this webhook, for `relay_skips`."""
        return None

    def call_id_in_chat(self, body: Any) -> str | None:
        """The platform's id for the call, if this request for its custom LLM carries one."""
        return None

    def verify(self, request: SignedRequest, secret: str, options: OptionsT) -> None:
        """Raise `Unauthentic` unless the platform signed this webhook."""
        raise NeverSigned(f"{self.capabilities.title} signs no webhooks: use the agent's stream_url")

    def decode_webhook(self, body: bytes, content_type: str) -> Any | None:
        """The value of a body that is not JSON. None has it read as JSON."""
        return None

    def accept_socket(self, handshake: SignedRequest, secret: str | None) -> str | None:
        """The call's id, if the platform itself opened this socket. Raises `Unauthentic`."""
        return None

    def read_past_call(self, record: Any) -> PastCall | None:
        """None if the record is not this platform's. Raises `Malformed` if it is, but cannot be read."""
        return None
