"""A platform's guide, filled in for one agent."""

from dataclasses import dataclass
from functools import reduce
from ipaddress import ip_address
from typing import Any, Literal
from urllib.parse import urlsplit

from adapters.guide import Step, TokenUse, Way
from control_plane.agents.agent import Agent

URL_NAMES: dict[TokenUse, str] = {
    "webhook": "Webhook URL",
    "stream": "Stream URL",
    "pull": "Pull URL",
    "llm": "LLM URL",
}

_MODEL_SETTINGS = {"upstream": "your model's address", "upstream.model": "your model's name"}


@dataclass(frozen=True)
class Text:
    """Something to copy. One that `is_secret` stays folded until it is asked for."""

    name: str
    text: str
    is_secret: bool


@dataclass(frozen=True)
class Lack:
    label: str
    settings_part: str


def url_of(agent: Agent, use: TokenUse, public_url: str) -> Text:
    """A webhook URL only takes input, unless its replies carry whispers. The others show what is said."""
    is_secret = use != "webhook" or agent.adapter.capabilities.webhook_reply_carries_frames
    return Text(URL_NAMES[use], agent.url(use, public_url), is_secret)


def filled(agent: Agent, snippet: str, public_url: str) -> Text:
    text, is_secret = snippet.replace("<agent>", str(agent.id)), False
    for use in URL_NAMES:
        if (mark := f"<{use}_url>") in text:
            url = url_of(agent, use, public_url)
            text, is_secret = text.replace(mark, url.text), is_secret or url.is_secret
    return Text("code", text, is_secret)


def to_copy(agent: Agent, step: Step, public_url: str) -> list[Text]:
    urls = [url_of(agent, step.url, public_url)] if step.url else []
    return urls + ([filled(agent, step.snippet, public_url)] if step.snippet else [])


def lacking(agent: Agent, way: Way) -> list[Lack]:
    """What the way needs and the agent does not have."""
    guide = agent.adapter.guide
    labels = {each.name: f"the {each.label}" for each in guide.secrets}
    labels |= {f"provider_options.{each.name}": f"“{each.label}” turned on" for each in guide.options}
    return [
        Lack(labels[need], "platform") if need in labels else Lack(_MODEL_SETTINGS[need], "model")
        for need in way.needs
        if not reduce(_within, need.split("."), agent.definition)
    ]


def address_fault(public_url: str) -> Literal["loopback", "not_https"] | None:
    parts = urlsplit(public_url)
    host = parts.hostname or ""
    try:
        address = ip_address(host)
        is_own = address.is_loopback or address.is_unspecified
    except ValueError:
        is_own = f".{host}".endswith(".localhost")
    if is_own:
        return "loopback"
    return None if parts.scheme == "https" else "not_https"


def _within(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, dict) else getattr(holder, name, None)
