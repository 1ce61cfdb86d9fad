"""Hedging and the fallback: further requests when the first is slow or fails. The first to speak wins."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from control_plane.proxy.chunks import Chunk, says_something
from control_plane.proxy.settings import Hedge, Target, Upstream
from control_plane.proxy.upstream import Attempt, NoAnswer, UpstreamError

Stream = AsyncGenerator[Chunk, None]


async def race(start: Callable[[Target], Attempt], upstream: Upstream, hedge: Hedge | None) -> Stream:
    """If all fail, the first request's error is raised."""
    opening: list[Chunk] = []
    if hedge is None and upstream.fallback is None:
        winner = start(upstream).chunks()
    else:
        winner, opening = await _winner(start, upstream, hedge)
    async with aclosing(winner):
        for chunk in opening:
            yield chunk
        async for chunk in winner:
            yield chunk


async def _winner(
    start: Callable[[Target], Attempt], upstream: Upstream, hedge: Hedge | None
) -> tuple[Stream, list[Chunk]]:
    runners: dict[asyncio.Task[list[Chunk]], Stream] = {}

    def enter(target: Target) -> asyncio.Task[list[Chunk]]:
        stream = start(target).chunks()
        runners[task := asyncio.create_task(_until_it_speaks(stream))] = stream
        return task

    try:
        first = enter(upstream)
        await asyncio.wait([first], timeout=hedge.after_ms / 1000 if hedge else None)
        error = first.exception() if first.done() else None
        if not first.done() or (isinstance(error, UpstreamError) and error.is_worth_another_try):
            for _ in range(hedge.copies if hedge else 1):
                enter(upstream.fallback or upstream)
        while True:
            for task in runners:
                if task.done() and task.exception() is None:
                    return runners.pop(task), task.result()
            if not (running := [task for task in runners if not task.done()]):
                return runners[first], first.result()
            await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in runners:
            task.cancel()
        await asyncio.gather(*runners, return_exceptions=True)
        for stream in runners.values():
            await stream.aclose()


async def _until_it_speaks(stream: Stream) -> list[Chunk]:
    opening = []
    async for chunk in stream:
        if chunk.get("error"):
            raise NoAnswer("the upstream sent an error in place of a reply")
        opening.append(chunk)
        if says_something(chunk):
            break
    return opening
