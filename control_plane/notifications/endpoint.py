"""An endpoint: what its owner set, its secrets, and what it has listened for."""

import base64
import secrets
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated, Literal, NamedTuple, Self
from urllib.parse import urlsplit
from uuid import UUID

from pydantic import AfterValidator, Field

from agent_factory.fields import Name, Strict, Url
from control_plane.notifications.message import EVENT_TYPES, OLDEST_NEWS, EventType, Message

_CUT = "…"
_SHORTEST_PATH_TO_HINT_AT = 24
_MOST_RETIRING_SECRETS = 4


def _whole(url: str) -> str:
    if _CUT in url:
        raise ValueError("this is the shortened form; send the whole URL, or leave the field out to keep it")
    return url


class Options(Strict):
    description: Name | None = None
    events: list[EventType] = Field(default=list(EVENT_TYPES), min_length=1, max_length=20)
    agents: Annotated[list[UUID], Field(min_length=1, max_length=200)] | None = None
    format: Literal["standard", "slack"] = "standard"
    include_caller_details: bool = False
    false_claim_wait_seconds: float = Field(default=15, ge=0, le=600)
    enabled: bool = True


class EndpointSettings(Options):
    url: Annotated[Url, AfterValidator(_whole)] = Field(repr=False)


class Subscription(Strict):
    since: float
    events: list[EventType]
    agents: list[UUID] | None

    @classmethod
    def of(cls, options: Options, since: float) -> Self:
        return cls(since=since, events=options.events, agents=options.agents)

    def covers(self, event_type: str, agent_id: UUID | None) -> bool:
        return event_type in self.events and (self.agents is None or agent_id in self.agents)


class RetiringSecret(NamedTuple):
    secret: str
    until: float


@dataclass(frozen=True, kw_only=True)
class Audience:
    """As much of an endpoint as addressing a message takes. `subscriptions` ends with the one in force."""

    id: UUID
    options: Options
    subscriptions: tuple[Subscription, ...]

    def wants(self, message: Message) -> bool:
        """It must have listened for this when it happened, and still do."""
        then = [each for each in self.subscriptions if each.since <= message.at][-1:]
        return bool(then) and all(
            each.covers(message.type, message.agent_id) for each in (*then, self.subscriptions[-1])
        )


@dataclass(frozen=True, kw_only=True)
class Endpoint(Audience):
    created_at: datetime
    url: str = field(repr=False)
    secret: str = field(repr=False)
    retiring: tuple[RetiringSecret, ...] = field(default=(), repr=False)
    disabled_reason: str | None = None
    failures: int = 0
    failing_since: datetime | None = None

    @property
    def shortened_url(self) -> str:
        parts = urlsplit(self.url)
        rest = parts.path + parts.query
        hint = rest[-4:] if len(rest) >= _SHORTEST_PATH_TO_HINT_AT else ""
        return f"{parts.scheme}://{parts.netloc}/{_CUT}{hint}"

    def signing_secrets(self, now: float) -> list[str]:
        return [self.secret, *(old.secret for old in self.retiring if old.until > now)]

    def rotated(self, now: float, overlap_seconds: float) -> Self:
        """No earlier secret outlasts the overlap, so an overlap of 0 revokes them all."""
        until = now + overlap_seconds
        earlier = [(self.secret, until), *((old.secret, min(old.until, until)) for old in self.retiring)]
        retiring = tuple(RetiringSecret(secret, end) for secret, end in earlier if end > now)
        return replace(self, secret=new_secret(), retiring=retiring[:_MOST_RETIRING_SECRETS])

    def reset_to(self, settings: EndpointSettings, now: float) -> Self:
        options = options_of(settings)
        changed = replace(self, url=settings.url, options=options, subscriptions=self._after(options, now))
        is_switched_on = options.enabled and not self.options.enabled
        if is_switched_on:
            changed = replace(changed, disabled_reason=None)
        if is_switched_on or settings.url != self.url:
            changed = replace(changed, failures=0, failing_since=None)
        return changed

    def _after(self, options: Options, now: float) -> tuple[Subscription, ...]:
        if not self.options.enabled:
            return (Subscription.of(options, now),)
        if (options.events, options.agents) == (self.options.events, self.options.agents):
            return self.subscriptions
        stale = sum(each.since < now - OLDEST_NEWS.total_seconds() for each in self.subscriptions)
        return (*self.subscriptions[max(stale - 1, 0) :], Subscription.of(options, now))


def options_of(settings: EndpointSettings) -> Options:
    return Options.model_validate(settings.model_dump(exclude={"url"}))


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
