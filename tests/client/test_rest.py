import json
from typing import get_type_hints

import pytest
from sidecar_client import ApiError, AsyncSidecar, Sidecar, models

from tests.support.server import API_KEY

PAST_CALL = {"id": "past", "messages": [{"role": "assistant", "content": "You're booked for Thursday."}]}
SCHEMAS = {
    "Agent": "AgentView",
    "Call": "CallDetail",
    "CallReference": "Attached",
    "CallSummary": "ListedCall",
    "Capability": "CellView",
    "Deduction": "DeductionView",
    "Dismissal": "DismissalView",
    "Event": "EventView",
    "Finding": "FindingView",
    "ImportProblem": "ProblemView",
    "ImportTally": "ImportTally",
    "Provider": "ProviderView",
    "ToolRun": "ToolView",
    "Turn": "TurnView",
    "WhisperRecord": "WhisperView",
}


class Blocking:
    """Runs the blocking client through the same test as the other."""

    def __init__(self, *arguments):
        self._sidecar = Sidecar(*arguments)

    def __getattr__(self, name):
        async def call(*args, **kwargs):
            return getattr(self._sidecar, name)(*args, **kwargs)

        async def each(*args, **kwargs):
            for item in await call(*args, **kwargs):
                yield item

        return each if name in ("agents", "calls", "events", "providers") else call


@pytest.fixture(params=[Blocking, AsyncSidecar])
async def sidecar(request, server):
    yield (client := request.param(server.url, API_KEY))
    await client.close()


async def test_an_agent_and_its_calls_from_first_to_last(sidecar):
    agent = await sidecar.create_agent("Desk", "generic", preamble="Be brief.")
    assert (await sidecar.update_agent(agent["id"], preamble=None))["preamble"] is None
    rotated = await sidecar.rotate_token(agent["id"], "stream")
    assert (await sidecar.agent(agent["id"]))["stream_url"] == rotated["stream_url"] != agent["stream_url"]
    assert agent["id"] in [each["id"] async for each in sidecar.agents()]
    assert "pipecat" in [each["id"] async for each in sidecar.providers()]

    lines = "\n".join(json.dumps({**PAST_CALL, "id": f"past-{n}"}) for n in range(5))
    assert (await sidecar.import_calls(agent["id"], lines.encode()))["imported"] == 5
    calls = [each async for each in sidecar.calls(agent["id"], limit=2)]
    assert len({each["id"] for each in calls}) == 5
    assert (await sidecar.call(calls[0]["id"]))["transcript"][0]["role"] == "agent"
    assert "speech" in [event["type"] async for event in sidecar.events(calls[0]["id"])]
    await sidecar.post_outcome(calls[0]["id"], 120)
    assert (await sidecar.call(calls[0]["id"]))["outcome"] == 120

    await sidecar.erase_call(calls[0]["id"])
    assert len([each async for each in sidecar.calls(agent["id"])]) == 4
    with pytest.raises(ApiError, match="409: this agent cannot attach"):
        await sidecar.attach(agent["id"], "c1")
    await sidecar.delete_agent(agent["id"])
    with pytest.raises(ApiError) as refused:
        await sidecar.agent(agent["id"])
    assert refused.value.status == refused.value.problem["status"] == 404


def test_no_server_is_an_api_error(dead_url):
    with Sidecar(dead_url.replace("ws", "http", 1), API_KEY) as sidecar, pytest.raises(ApiError) as failed:
        sidecar.agent("a")

    assert failed.value.status is None


@pytest.mark.parametrize(("name", "schema"), SCHEMAS.items())
def test_the_server_has_every_field_that_the_types_name(server, name, schema):
    served = server.api.get("/openapi.json").json()["components"]["schemas"][schema]["properties"]

    assert get_type_hints(getattr(models, name)).keys() <= served.keys()
