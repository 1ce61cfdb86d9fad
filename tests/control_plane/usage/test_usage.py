import asyncio
import json
from datetime import UTC, datetime
from uuid import UUID

import pytest

from control_plane.usage.caps import cap_reached
from reducer.events import CallEnded, ModelUsed, Tick
from reducer.state import CallState
from reducer.usage import TALKER, Usage
from tests.support.calls import caller, delivery, ended
from tests.support.second_node import append, second_node


@pytest.fixture
async def node(server):
    async with second_node(server) as opened:
        yield opened


def used(cost, role="oracle", model="m", **fields):
    return ModelUsed(usage=Usage(role=role, model=model, cost=cost, **{"input_tokens": 100, **fields}))


def report(agent, **filters):
    response = agent.server.api.get("/v1/usage", params={"agent": agent.id, **filters})
    assert response.status_code == 200, response.text
    return response.json()


async def reason(node, agent, state=None):
    return await cap_reached(node.database, await node.directory.get(UUID(agent.id)), state or CallState())


async def test_model_calls_are_summed_by_role_and_an_unknown_cost_stays_unknown(server, node):
    agent = server.agent()
    await append(node, agent, used(0.1), used(0.2, output_tokens=7, estimated=True), used(None, "judge"))
    await append(node, agent, used(0.3), call_id="c2")
    await append(node, server.agent(), used(9))
    usage = report(agent)
    [day] = usage["data"]
    assert (day["day"], day["agent_id"]) == (datetime.now(UTC).date().isoformat(), agent.id)
    names = ("role", "model_calls", "estimated_model_calls", "input_tokens", "output_tokens", "cost")
    assert [tuple(role[name] for name in names) for role in day["roles"]] == [
        ("judge", 1, 0, 100, 0, None),
        ("oracle", 3, 1, 300, 7, 0.6),
    ]
    assert [usage["total"][name] for name in ("cost", "known_cost", "unpriced_model_calls")] == [None, 0.6, 1]
    assert report(agent, until="2020-01-01")["data"] == []


async def test_two_nodes_that_race_count_each_model_call_once(server, node):
    agent = server.agent()
    async with second_node(server) as other:
        await asyncio.gather(
            *(
                append(each, agent, used(0.01, roles[0]), used(0.01, roles[1]), call_id=f"c{index % 5}")
                for index in range(25)
                for each, roles in ((node, ("oracle", "judge")), (other, ("judge", "oracle")))
            )
        )
    total = report(agent)["total"]
    assert (total["model_calls"], total["cost"]) == (100, 1.0)


async def test_an_upstreams_wild_figures_do_not_fail_the_change(server, node):
    agent = server.agent()
    await append(node, agent, used(None, TALKER, "m" * 50_000, input_tokens=2**63, output_tokens=-5))
    assert [report(agent)["total"][name] for name in ("model_calls", "output_tokens")] == [1, 0]


def test_a_call_is_timed_once_as_it_ends_and_an_imported_one_never(server):
    agent = server.agent()
    agent.send(delivery({"type": "call.started", "at": 1_700_000_000}, caller("Hello.")))
    assert report(agent)["data"] == []
    agent.send(delivery(ended(at=1_700_000_090)), delivery(ended(at=1_700_000_091), caller("Bye.")))
    past = {"id": "old", "messages": [{"role": "user", "content": "Hello."}]}
    assert server.api.post(f"/v1/agents/{agent.id}/imports", content=json.dumps(past)).json()["imported"] == 1
    assert [report(agent)["total"][name] for name in ("calls", "supervised_seconds")] == [1, 90]


@pytest.mark.parametrize("reason", ["hung up", "abandoned"])
async def test_a_call_with_no_times_is_timed_by_our_clock_less_the_wait_for_an_end(server, node, reason):
    agent = server.agent()
    heard = (await append(node, agent, Tick())).now
    server.sql("UPDATE calls SET created_at = updated_at - interval '100 s' WHERE agent_id = %s", agent.id)
    await asyncio.sleep(0.05)
    state = await append(node, agent, CallEnded(reason=reason))
    wait = 0 if reason == "abandoned" else state.now - heard
    assert report(agent)["total"]["supervised_seconds"] == pytest.approx(100 + wait, abs=0.002)


@pytest.mark.parametrize("query", ["since=2026-02-02&until=2026-02-01", "since=2000-01-01", "until=soon"])
def test_a_bad_period_is_refused(server, query):
    assert server.api.get(f"/v1/usage?{query}").status_code == 422


async def test_the_cap_per_call_counts_that_call_alone(server, node):
    agent = server.agent(caps={"per_call": 0.8})
    assert await reason(node, agent, await append(node, agent, used(0.7), used(5, TALKER))) is None
    assert "per call ($0.8)" in await reason(node, agent, await append(node, agent, used(0.1)))
    assert await reason(node, agent) is None


async def test_the_cap_per_day_counts_all_calls_outlives_erasure_and_lifts_the_next_day(server, node):
    agent = server.agent(caps={"per_day": 1})
    await append(node, agent, used(0.5), used(5, TALKER))
    assert await reason(node, agent) is None
    await append(node, agent, used(0.5, "distiller"), call_id="c2")
    assert server.api.delete(f"/v1/calls/{agent.call('c2')['id']}").status_code == 204
    assert "per day ($1)" in await reason(node, agent)
    assert await reason(node, server.agent(caps={"per_day": 1})) is None
    server.sql("UPDATE model_usage SET day = day - 1 WHERE agent_id = %s", agent.id)
    assert await reason(node, agent) is None


@pytest.mark.parametrize("period", ["call", "day"])
async def test_only_a_cap_on_model_calls_stops_an_unpriced_model(server, node, period):
    agent = server.agent(caps={f"per_{period}": 0.000001, f"model_calls_per_{period}": 2})
    assert await reason(node, agent, await append(node, agent, used(None))) is None
    assert f"model calls per {period} (2)" in await reason(node, agent, await append(node, agent, used(None)))
