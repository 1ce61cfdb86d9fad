"""What a person could do about an agent's directive now. The lifecycle checks again when they do it."""

from dataclasses import dataclass

from control_plane.agents.agent import Agent
from control_plane.directives.lifecycle import Action, Lifecycle, broken_guardrail
from control_plane.directives.standing import Wording
from control_plane.directives.views import DirectiveView
from control_plane.storage.database import Database


@dataclass(frozen=True)
class Prospects:
    """`fallback` is what calls get if the active version is rolled back."""

    agent: Agent
    obstacle_to_a_trial: str | None
    fallback: Wording | None

    def broken_guardrail(self, version: DirectiveView) -> str | None:
        number = broken_guardrail(self.agent, version.origin, version.text)
        return self.agent.definition.guardrails[number - 1] if number else None

    def actions_on(self, version: DirectiveView) -> list[Action]:
        """Those that would be taken, and would change something."""
        is_active, is_in_use = version.status == "active", version.status in ("active", "canary")
        may_begin = not is_active and not self.broken_guardrail(version)
        allowed: dict[Action, bool] = {
            "approve": may_begin and not self.obstacle_to_a_trial,
            "reject": version.status == "proposed",
            "activate": may_begin,
            "pin": may_begin or (is_active and not self.agent.standing.is_pinned),
            "rollback": is_in_use,
        }
        return [action for action, is_allowed in allowed.items() if is_allowed]


async def prospects_of(database: Database, agent: Agent) -> Prospects:
    async with database.transaction() as connection:
        lifecycle = Lifecycle(connection, agent)
        return Prospects(agent, lifecycle.obstacle_to_a_trial(), await lifecycle.fallback())
