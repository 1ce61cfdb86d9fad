"""Running a judgement: through LangGraph, or step by step where that cannot be imported."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import cache

from grading.ssr.nodes import Case, Progress, grade, map_to_score
from reducer.judgement import JudgeFailure, Judgement

logger = logging.getLogger(__name__)

Flow = Callable[[Progress], Awaitable[Progress]]


async def judge_call(case: Case) -> Judgement | JudgeFailure:
    flow = await asyncio.to_thread(load_flow)
    return (await flow({"case": case}))["outcome"]


async def in_sequence(start: Progress) -> Progress:
    return await map_to_score(await grade(start))


@cache
def load_flow() -> Flow:
    try:
        from grading.ssr.graph import run
    except ImportError as error:
        logger.warning("LangGraph cannot be imported, so the judge's steps run in sequence: %s", error)
        return in_sequence
    return run
