import socket

import aiohttp

from sidecar_oracle.demo import proxy
from sidecar_oracle.demo.model import MODEL, model_routes, serving
from sidecar_oracle.demo.stage import Stage
from tests.support.chats import said


async def test_the_demos_caller_never_hears_the_false_claim(server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with (
            serving(listener, model_routes({"clinic": proxy.reply})) as url,
            aiohttp.ClientSession() as wire,
        ):
            upstream = {"base_url": f"{url}/clinic", "model": MODEL}
            agent = server.agent(upstream=upstream, proxy={"sentence_gate": True})
            await proxy.held_back(Stage(wire, wire, url), agent.fields)

    call = agent.graded()
    assert said(call)[-1].startswith("Thanks for waiting. I'm sorry")
    assert "unbacked_claim" not in [finding["kind"] for finding in call["findings"]]
