import asyncio

from control_plane.background import Background


async def test_a_loop_tidies_up_as_it_stops_though_other_tasks_end_meanwhile():
    background, tidied = Background(), []

    async def step():
        try:
            await asyncio.Event().wait()
        finally:
            for _ in range(50):
                await asyncio.sleep(0)
            tidied.append(True)

    background.repeat(step, 0)
    await asyncio.sleep(0)
    background.start(asyncio.sleep(0))
    await background.drain(30)
    assert tidied
