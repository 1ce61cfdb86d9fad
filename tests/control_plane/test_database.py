import asyncio
import random
import time
from contextlib import suppress

import pytest

from control_plane.storage import database
from sidecar_oracle.private.servers import running_urls


@pytest.mark.slow
async def test_queries_that_time_out_on_a_lagging_loop_cost_the_pool_no_connection(server, monkeypatch):
    db, chance = database.Database(running_urls(server.data_dir)[0]), random.Random(0)
    await db.open()
    await asyncio.gather(*(db.run("SELECT pg_sleep(0.3)") for _ in range(16)), return_exceptions=True)
    monkeypatch.setattr(database, "QUERY_SECONDS", 0.08)
    db._pool.timeout = 0.04
    end = time.monotonic() + 6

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
        async with asyncio.timeout(30):
            while (stats := db._pool.get_stats())["pool_available"] < stats["pool_size"]:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
    finally:
        await db.close()
    assert stats["pool_size"] > 1
