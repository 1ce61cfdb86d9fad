"""The core with no server around it, and with faults put into it."""

import asyncio
from itertools import pairwise
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from control_plane.admission.capacity import Capacity
from control_plane.admission.intake import Intake
from control_plane.admission.roster import Roster
from control_plane.admission.settings import AdmissionSettings
from control_plane.background import Background
from control_plane.observability.metrics import REGISTRY
from control_plane.outbound import Outbound
from control_plane.proxy.chunks import Whole, as_chunk, says_something, words_in
from control_plane.proxy.core import Proxy
from control_plane.proxy.reasoning import ReasoningFilter, Speakable
from tests.support.calls import CLAIM
from tests.support.chats import SYSTEM, booking, small_talk
from tests.support.offline import VAULT, OfflineCall


def proxy_on(outbound, capacity=None, **services):
    intake = Intake(capacity or Capacity(AdmissionSettings(), Roster(None)), None, None, None)
    settings = SimpleNamespace(embedding_model="none")
    return Proxy(
        SimpleNamespace(settings=settings, outbound=outbound, vault=VAULT, intake=intake, **services)
    )


def broken(*_, **__):
    raise RuntimeError("a fault of ours")


async def stalled(*_, **__):
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("place", "fault", "notes"),
    [
        ("core.items_of", broken, 0),
        ("reading.steps.record", broken, 0),
        ("core.MemoryService.assemble", broken, 1),
        ("core.MemoryService.assemble", stalled, 1),
        ("gate.judge_turn", broken, None),
    ],
)
async def test_a_fault_of_ours_forwards_the_whole_history(model, monkeypatch, place, fault, notes):
    monkeypatch.setattr(f"control_plane.proxy.{place}", faulty := Mock(side_effect=fault))
    model.answer = CLAIM
    agent = OfflineCall(
        upstream={"base_url": model.url},
        memory={"max_tokens": 100} if "assemble" in place else {},
        proxy={"deadline_ms": 20, "sentence_gate": notes is None},
    ).agent
    outbound = Outbound("127.0.0.1")
    proxy = proxy_on(outbound)
    messages = [SYSTEM, *small_talk(20), *booking()[1:]]

    reply = [words_in(chunk) async for chunk in proxy.complete(agent, None, {"messages": messages})]
    await outbound.close()
    proxy.close()

    [request] = model.requests
    assert faulty.called
    assert "".join(reply) == CLAIM and request.messages[: len(messages)] == messages
    assert notes in (None, len(request.messages) - len(messages))


async def test_a_full_node_forwards_the_request_as_it_came_and_counts_that(model):
    def counted():
        return REGISTRY.get_sample_value("sidecar_proxy_fallbacks_total", {"cause": "overloaded"})

    agent, outbound = OfflineCall(upstream={"base_url": model.url}).agent, Outbound("127.0.0.1")
    capacity, before = Capacity(AdmissionSettings(), Roster(None)), counted()
    capacity.is_full = capacity.share_of(agent.account_id).is_heavy = True
    proxy = proxy_on(outbound, capacity)

    assert [chunk async for chunk in proxy.complete(agent, None, {"messages": booking()})]
    await outbound.close()
    proxy.close()

    assert (model.requests[0].messages, counted()) == (booking(), before + 1)


async def test_a_calls_memory_is_freed_at_its_end(model):
    async def nothing(*_, **__):
        pass

    call, outbound, background = (
        OfflineCall(upstream={"base_url": model.url}),
        Outbound("127.0.0.1"),
        Background(),
    )
    proxy = proxy_on(
        outbound,
        log=SimpleNamespace(state=nothing, cached=lambda _: call.state),
        supervisor=SimpleNamespace(apply=nothing),
        directory=SimpleNamespace(all=list),
        background=background,
    )
    assert [chunk async for chunk in proxy.complete(call.agent, call.ref, {"messages": booking()})]

    await proxy._tend()
    while_live = len(proxy._memory)
    call.close()
    await proxy._tend()

    assert (while_live, len(proxy._memory)) == (1, 0)
    await asyncio.gather(background.drain(1), outbound.close())


@pytest.mark.parametrize(
    ("written", "spoken", "starts_in_thought"),
    [
        ("<think>a < b</think>\n\nHello.", "Hello.", False),
        ("Well, <THINKING>no</think> no</thinking>yes.", "Well, yes.", False),
        ("Hi.<think>never closed <", "Hi.", False),
        ("2 < 3, <b>bold</b> and <thin", "2 < 3, <b>bold</b> and <thin", False),
        ("They want Friday.</think> Friday it is.", "Friday it is.", True),
    ],
)
@given(cuts=st.sets(st.integers(0, 50)))
def test_reasoning_is_removed_wherever_the_chunks_are_cut(written, spoken, starts_in_thought, cuts):
    speakable, edges = Speakable(starts_in_thought), [0, *sorted(cuts), len(written) + 50]
    pieces = [speakable.feed(written[start:end]) for start, end in pairwise(edges)]

    assert "".join(pieces) + speakable.flush() == spoken


NAMES = st.sampled_from(
    ["choices", "delta", "message", "content", "tool_calls", "index", "id", "finish_reason"]
)
SHAPES = st.recursive(
    st.none() | st.integers(0, 1) | st.sampled_from(["", "<th", "a"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(st.dictionaries(NAMES, SHAPES), max_size=4))
def test_no_shape_of_chunk_breaks_a_reply(odd_choices):
    whole, reasoning = Whole(), ReasoningFilter(starts_in_thought=False)
    last = {"choices": [{"index": 7, "delta": {"content": "Hi"}}]}
    for chunk in [
        *({"choices": [choice]} for choice in odd_choices),
        as_chunk({"choices": odd_choices}),
        last,
    ]:
        reasoning.clean(chunk)
        says_something(chunk)
        whole.add(chunk)

    assert whole.completion()["choices"][-1]["message"]["content"] == "Hi"
