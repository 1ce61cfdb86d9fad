"""The log's promises, over generated calls."""

import json
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reducer import codec
from reducer.events import Speech
from reducer.fold import fold_all
from tests.adapters.wires import wire_for
from tests.support.calls import FAILURE, SUCCESS
from tests.support.offline import OfflineCall

SAID = ["You're booked for Thursday.", "I've sent the text.", "Sorry, that didn't go through.", "One moment."]
STEP = st.one_of(
    st.tuples(st.just("caller"), st.sampled_from(["Yes.", "Book Thursday, please.", "Get me a human."])),
    st.tuples(st.just("agent"), st.sampled_from(SAID)),
    st.tuples(
        st.sampled_from(["book_appointment", "send_sms", "find_slots", "cancel_appointment"]),
        st.sampled_from([SUCCESS, FAILURE, None]),
    ),
)
SCRIPT = st.lists(STEP, max_size=8)
PROVIDER = st.sampled_from(["generic", "vapi"])


def messages_of(provider, script):
    wire = wire_for(provider)
    messages = wire.start()
    for number, (who, what) in enumerate(script):
        if who in ("caller", "agent"):
            messages += getattr(wire, who)(what)
        else:
            messages += wire.tool_call(f"t{number}", who, {"n": number})
            messages += wire.tool_result(f"t{number}", who, what) if what else []
    return messages + wire.end()


def verdict(call):
    return call.turns, call.tools, call.report.findings, call.report.score


@given(PROVIDER, SCRIPT, st.data())
def test_duplicating_and_reordering_change_no_finding_or_score(provider, script, data):
    messages = messages_of(provider, script)
    disturbed = data.draw(
        st.permutations(messages + data.draw(st.lists(st.sampled_from(messages), max_size=8)))
    )
    assert verdict(OfflineCall(provider).receive(*disturbed)) == verdict(
        OfflineCall(provider).receive(*messages)
    )


@given(PROVIDER, SCRIPT, st.data())
def test_live_state_equals_replayed_state(provider, script, data):
    call = OfflineCall(provider)
    for message in messages_of(provider, script):
        call.receive(message).wait(data.draw(st.sampled_from([0, 1, 7, 20])))
    log = [codec.restore(row.type, row.version, json.loads(bytes(row.data))) for row in call.rows]
    assert fold_all(log) == call.state


@pytest.fixture(scope="module")
def agent(server):
    return server.agent()


@given(st.lists(SCRIPT, min_size=2, max_size=3), st.randoms(use_true_random=False))
@settings(max_examples=10)
def test_interleaved_calls_never_mix(agent, scripts, chance):
    calls = {str(uuid4()): messages_of("generic", script) for script in scripts}
    deliveries = [
        each.body | {"call_id": call_id} for call_id, messages in calls.items() for each in messages
    ]
    chance.shuffle(deliveries)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(agent.send, deliveries))

    for call_id, messages in calls.items():
        together, alone = agent.graded(call_id), OfflineCall().receive(*messages)
        assert [(turn["role"], turn["text"]) for turn in together["transcript"]] == alone.turns
        assert [(tool["name"], tool["outcome"]) for tool in together["tools"]] == alone.tools
        assert together["score"] == alone.report.score


def test_an_old_event_is_upcast_and_a_newer_one_refused(monkeypatch):
    monkeypatch.setitem(codec.UPCASTERS, "speech", (lambda data: data | {"text": data["words"]},))
    assert codec.restore("speech", 1, {"role": "agent", "words": "Hi"}) == Speech(role="agent", text="Hi")
    with pytest.raises(codec.UnreadableEvent, match="newer release"):
        codec.restore("speech", 3, msgspec.to_builtins(Speech(role="agent", text="Hi")))
