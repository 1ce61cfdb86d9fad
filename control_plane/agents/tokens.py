"""The tokens in an agent's URLs."""

import secrets
import time
from dataclasses import replace

from adapters.guide import TokenUse
from adapters.signatures import same
from control_plane.accounts.keys import KeyHolder
from control_plane.agents.agent import Agent

HIDDEN = "hidden"

_MOST_RETIRING = 5


def new_token() -> str:
    return secrets.token_urlsafe(24)


def accepts(agent: Agent, use: TokenUse, token: str) -> bool:
    return same(token, agent.tokens[use]) or any(
        same(token, old) and time.time() < until for old, until in agent.retiring.get(use, {}).items()
    )


def rotated(agent: Agent, use: TokenUse, overlap_seconds: float) -> Agent:
    """No earlier token outlasts the overlap, so a rotation without one ends them all."""
    now = time.time()
    end = now + overlap_seconds
    earlier = [*agent.retiring.get(use, {}).items(), (agent.tokens[use], end)][-_MOST_RETIRING:]
    retiring = {old: min(until, end) for old, until in earlier if min(until, end) > now}
    return replace(agent, tokens=agent.tokens | {use: new_token()}, retiring=agent.retiring | {use: retiring})


def as_shown_to(holder: KeyHolder, agent: Agent) -> Agent:
    """A token writes calls and spends the agent's model, so a key that may do neither is shown none."""
    return (
        agent
        if holder.may("write")
        else replace(agent, tokens=dict.fromkeys(agent.tokens, HIDDEN), retiring={})
    )
