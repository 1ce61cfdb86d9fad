"""Where an agent's directive stands, without reading its calls."""

from dataclasses import dataclass

from control_plane.agents.agent import Agent
from control_plane.directives import views
from control_plane.directives.optimizing import obstacle_to_a_step
from control_plane.directives.prospects import Prospects, prospects_of
from control_plane.directives.store import DirectiveStore
from control_plane.directives.tables import history, steps
from control_plane.node import Node

_RECENT_CHANGES = 5


@dataclass(frozen=True)
class Now:
    """`authors` has the model of each version that the critic wrote."""

    prospects: Prospects
    active: views.DirectiveView | None
    canary: views.DirectiveView | None
    waiting: list[views.DirectiveView]
    trial: views.TrialView | None
    authors: dict[int, str]
    last_step: views.StepView | None
    obstacle_to_a_step: str | None
    changes: list[views.HappeningView]


async def now_of(node: Node, agent: Agent) -> Now:
    store = DirectiveStore(node.database, agent)
    active, canary, waiting = [
        [views.directive_view(row, {}) for row in await store.versions(status)]
        for status in ("active", "canary", "proposed")
    ]
    trial, step = await store.running_trial(), await store.latest(steps)
    return Now(
        prospects=await prospects_of(node.database, agent),
        active=next(iter(active), None),
        canary=next(iter(canary), None),
        waiting=waiting,
        trial=views.trial_view(trial) if trial else None,
        authors=await store.authors([each.version for each in (*active, *canary, *waiting)]),
        last_step=views.StepView.model_validate(step) if step else None,
        obstacle_to_a_step=await obstacle_to_a_step(node, agent),
        changes=[
            views.HappeningView.model_validate(row)
            for row in await store.page(history, None, _RECENT_CHANGES)
        ],
    )
