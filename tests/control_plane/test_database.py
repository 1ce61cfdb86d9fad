import asyncio
import random
import time
from contextlib import suppress

import pytest

from control_plane.storage import database
from sidecar_oracle.private.servers import running_urls


@pytest.mark.slow
async def test_queries_that_time_out_on_a_lagging_loop_cost_no_connection(server, monkeypatch):
    db, chance = database.Database(running_urls(server.data_dir)[0]), random.Random(0)
    await asyncio.gather(*(db.run("SELECT pg_sleep(0.3)") for _ in range(16)), return_exceptions=True)
    monkeypatch.setattr(database, "QUERY_SECONDS", 0.08)
    end = time.monotonic() + 3

    async def ask():
        while time.monotonic() < end:
            with suppress(database.Unavailable):
                await db.run("SELECT 1")

    async def lag():
        while time.monotonic() < end:
            time.sleep(chance.random() / 100)  # noqa: ASYNC251
            await asyncio.sleep(0)

    try:
        await asyncio.gather(lag(), *(ask() for _ in range(40)))
        monkeypatch.setattr(database, "QUERY_SECONDS", 30)
        backends = await asyncio.gather(*(db.run("SELECT pg_backend_pid(), pg_sleep(1)") for _ in range(16)))
    finally:
        await db.close()
    assert len({rows[0][0] for rows in backends}) == 8


async def test_one_dead_connection_takes_the_idle_ones_with_it(server):
    db = database.Database(running_urls(server.data_dir)[0])
    backends = await asyncio.gather(*(db.run("SELECT pg_backend_pid(), pg_sleep(0.05)") for _ in range(3)))
    for [(backend, _)] in backends:
        server.sql("SELECT pg_terminate_backend(%s, 10000)", backend)

    with pytest.raises(database.Unavailable):
        await db.run("SELECT 1")

    assert await db.run("SELECT 1") == [(1,)]
    await db.close()
