import socket

import aiohttp

from sidecar_oracle.demo import proxy
from tests.support.chats import said
from tests.support.server import API_KEY, Agent


async def test_the_demos_caller_never_hears_the_false_claim(server):
    async with aiohttp.ClientSession(server.url, headers={"Authorization": f"Bearer {API_KEY}"}) as api:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            agent_id = await proxy.play(api, listener)

    call = Agent(server, {"id": agent_id}).graded()
    assert said(call)[-1].startswith("Thanks for waiting. I'm sorry")
    assert "unbacked_claim" not in [finding["kind"] for finding in call["findings"]]
