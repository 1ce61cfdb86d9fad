"""A run's endpoint behind the outbound guard, with a fake resolver and sockets that connect nowhere."""

import socket
from dataclasses import replace

import pytest
from sqlalchemy import select

from control_plane.outbound import Outbound
from control_plane.test_calls import job
from control_plane.test_calls.starting import start_run
from control_plane.test_calls.store import RunStore
from control_plane.test_calls.suite import Suite
from tests.support.second_node import second_node

PUBLIC = "93.184.216.34"


@pytest.mark.parametrize(("address", "expected"), [("127.0.0.1", set()), (PUBLIC, {PUBLIC})])
async def test_an_endpoint_is_dialled_only_at_a_public_address(server, monkeypatch, address, expected):
    dialled = set()

    class Unplugged(socket.socket):
        def connect(self, to):
            dialled.add(to[0])
            raise ConnectionRefusedError

    async def resolver(host):
        return [address]

    # The server's own worker has a real resolver, so it must never be given this run.
    monkeypatch.setattr("control_plane.test_calls.store.new_errand", lambda *_: select(1))
    endpoint = {"base_url": "https://model.example.com/v1", "model": "m", "api_key": "sk-theirs"}
    suite = Suite(target={"prompt": "Hi.", "endpoint": endpoint}, scenarios=[{"name": "A", "script": "Hi."}])
    [(account_id,)] = server.sql("SELECT account_id FROM agents WHERE id = %s", server.agent().id)
    guard = Outbound(resolver=resolver, socket_factory=lambda _: Unplugged())
    async with second_node(server) as real:
        node = replace(real, outbound=guard)
        run = await start_run(node, account_id, suite)
        await job.run(node, run.id, 1)
        [result] = (await RunStore(node.database, account_id).results(run)).values()
    await guard.close()
    assert (dialled, result.outcome) == (expected, "error")
    assert ("public" in result.error) == (not expected) and "sk-theirs" not in result.error
