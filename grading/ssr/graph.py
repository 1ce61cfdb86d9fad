"""The two steps as a LangGraph. Importing this is slow, so `flow` does it late."""

import os
from typing import cast

from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context

from grading.ssr.nodes import Progress, grade, map_to_score

# With tracing off, LangChain refuses to run at all while either of these is set.
for _retired_switch in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):
    os.environ.pop(_retired_switch, None)

GRAPH = (
    StateGraph(Progress)
    .add_node("grade", grade)
    .add_node("map", map_to_score)
    .add_edge(START, "grade")
    .add_edge("grade", "map")
    .add_edge("map", END)
    .compile(name="ssr")
)


async def run(start: Progress) -> Progress:
    # Variables that were set for another program would otherwise send each transcript to LangSmith.
    with tracing_context(enabled=False):
        return cast(Progress, await GRAPH.ainvoke(start))
