"""What is not running for an account, why, and the cure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from adapters.plain_text import counted
from control_plane.agents.agent import Agent
from control_plane.node import Node
from control_plane.overview import deployment
from control_plane.usage.caps import cap_reached
from inference.embeddings import NO_MODEL
from reducer.state import CallState


@dataclass(frozen=True)
class Lack:
    """Backticks in the words mark what is to be typed. The cure is in the settings of any `agents`."""

    what: str
    why: str
    cure: str
    tone: Literal["bad", "warn", "neutral"] = "neutral"
    agents: Sequence[Agent] = ()
    parts: Sequence[str] = ()


async def lacks_of(node: Node, account_id: UUID, agents: Sequence[Agent]) -> list[Lack]:
    """The gravest first."""
    lacks = []
    if overdue := await deployment.overdue_jobs(node.database, account_id):
        why = f"{counted(overdue, 'job')} on ended calls waited for over a minute, so scores are missing."
        cure = "Check that `sidecar worker` is running. `sidecar doctor` says more."
        lacks.append(Lack("Grading is behind", why, cure, "bad"))
    if capped := [agent for agent in agents if await cap_reached(node.database, agent, CallState())]:
        why = "No model coaches or judges their calls until midnight UTC. Checks and reflexes go on."
        lacks.append(Lack("A cap is reached", why, "Raise the cap of", "warn", capped))
    return [*lacks, *_of_agents(node, agents), *_of_the_deployment(node)]


def _of_agents(node: Node, agents: Sequence[Agent]) -> Iterator[Lack]:
    mute = [
        agent
        for agent in agents
        if agent.adapter.capabilities.runs_conversation and agent.definition.upstream is None
    ]
    if mute and node.settings.talker() is None:
        cure = "Set `SIDECAR_TALKER_MODEL` on the server, or choose a model for"
        yield Lack("Factory agents cannot talk", "No model speaks for them.", cure, "warn", mute)
    if observed := [agent for agent in agents if agent.definition.mode == "observe"]:
        why = "In observe mode calls are checked and scored, but nobody corrects the agent."
        yield Lack("Whispers are off", why, "Change the mode of", agents=observed)
    uncoached = [agent for agent in agents if not agent.definition.oracle.enabled]
    if uncoached and "oracle" in node.models.roles:
        why = "It is turned off in their settings. Reflexes go on."
        yield Lack("The oracle's coaching is off", why, "Turn it on for", agents=uncoached)


def _of_the_deployment(node: Node) -> Iterator[Lack]:
    if off := deployment.off_for_want_of_a_model(node.models):
        named = [f"SIDECAR_{role.upper()}_MODEL" for role in off]
        variables = named if node.models.roles else ["SIDECAR_MODEL", "SIDECAR_MODEL_API_KEY"]
        yield Lack(
            "Some roles have no model" if node.models.roles else "No model is set",
            f"{deployment.NEED_NO_MODEL} These are off:",
            f"Set {' and '.join(f'`{name}`' for name in variables)} on the server.",
            parts=list(off.values()),
        )
    if unpriced := deployment.unpriced_models(node.models):
        yield Lack(
            "A model has no price",
            f"The cost of {' and '.join(unpriced)} is unknown, so caps in dollars do not stop it.",
            "Give it a price in `SIDECAR_MODEL_PRICES`, or cap the number of model calls.",
        )
    if not deployment.has_https_address(node.settings):
        yield Lack(
            "No public https address",
            "Hosted platforms need one to reach this server.",
            "Set `SIDECAR_PUBLIC_URL` to the address of your proxy or tunnel.",
        )
    if (node.settings.embedding_model or "").lower() == NO_MODEL:
        yield Lack(
            "Memory matches by words alone",
            "There is no embedding model, so it may drop a fact that is asked for in other words.",
            "Unset `SIDECAR_EMBEDDING_MODEL` on the server.",
        )
