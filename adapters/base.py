"""The contract between a platform and the core. Adapters are pure: what they remember is in Σ."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, Literal, TypeVar

from msgspec import Struct

from reducer.config import Sight
from reducer.decisions import Decision
from reducer.events import Event
from reducer.state import CallState

Channel = Literal["webhook", "relay_reply", "stream", "dialled"]
Direction = Literal["server", "client"]


class Malformed(ValueError):
    """The message cannot be understood. The text names the cause and is shown to the sender."""


class Unauthentic(ValueError):
    """The signature is missing, wrong or stale."""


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


class ControlPost(Struct, frozen=True, tag=True):
    """JSON to post to the control address that the call's own messages offered."""

    body: Any
    headers: dict[str, str] = {}


class Frame(Struct, frozen=True, tag=True):
    """A native frame for whoever holds the call's socket to forward."""

    message: Any
    channel: Literal["stream", "dialled"] = "stream"


class Wait(Struct, frozen=True, tag=True):
    """The platform could carry this, but not now. It is compiled again after each event until it expires."""

    cause: str


Action = ControlPost | Frame | Wait


class Capabilities(Struct, frozen=True, kw_only=True):
    """All that the core may know about a platform."""

    sight: Sight = Sight()
    vendor_hosts: tuple[str, ...] = ()
    webhook_reply_carries_frames: bool = False


class PastCall(Struct, frozen=True):
    """A finished call read from a platform's post-call record."""

    provider_call_id: str | None
    events: list[Event]
    sight: Sight = Sight()


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An agent's `provider_options`. A platform that has some subclasses this."""


OptionsT = TypeVar("OptionsT", bound=Options)


class Adapter(ABC, Generic[OptionsT]):
    name: ClassVar[str]
    capabilities: ClassVar[Capabilities]
    options_type: type[OptionsT]

    @abstractmethod
    def call_id(self, message: Message) -> str | None:
        """The platform's id for the call, if this message carries one."""

    @abstractmethod
    def parse(self, message: Message, state: CallState) -> list[Event]:
        """The events in a message. Raises `Malformed`, and nothing else."""

    @abstractmethod
    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: OptionsT
    ) -> Action | None:
        """The native form of a decision, or None where the platform cannot carry it."""

    @abstractmethod
    def verify(self, request: SignedRequest, secret: str, options: OptionsT) -> None:
        """Raise `Unauthentic` unless the platform signed this request."""

    def read_past_call(self, record: Any) -> PastCall | None:
        """None if the record is not this platform's. Raises `Malformed` if it is, but cannot be read."""
        return None
