from dataclasses import replace
from types import SimpleNamespace
from uuid import uuid4

from control_plane.directives import upkeep
from tests.support.offline import OfflineCall


async def test_one_agents_fault_holds_up_no_other(monkeypatch):
    agent = OfflineCall(directive={"optimize_every_hours": 1}).agent
    agents = [replace(agent, id=uuid4(), model_roles=frozenset({"critic"})) for _ in range(2)]
    tended = []

    async def schedule_step(node, agent, every):
        tended.append(agent)
        raise ValueError("unreadable")

    monkeypatch.setattr(upkeep, "schedule_step", schedule_step)
    await upkeep.tend(SimpleNamespace(directory=SimpleNamespace(all=lambda: agents)))

    assert tended == agents
