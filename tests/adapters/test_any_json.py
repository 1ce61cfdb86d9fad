"""No message can crash an adapter, or what is done with the events that it gives."""

import copy
from contextlib import suppress
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.base import Channel, Direction, Malformed, Message
from adapters.registry import ADAPTERS
from tests.adapters.wires import PROVIDERS, wire_for
from tests.support.offline import OfflineCall

ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=6,
)
AWKWARD = (None, True, -1, 10**30, 1e300, "", "x" * 300, [], [None], [[]], {}, {"type": []})


def whole_call(wire):
    return [
        *wire.start(),
        *wire.caller("Book Thursday."),
        *wire.tool_call("t1", "book", {"day": "Thursday"}),
        *wire.tool_result("t1", "book", {"ok": False}),
        *wire.interrupted_agent("You're booked", " for Thursday."),
        *wire.end(),
    ]


def paths(value, prefix=()):
    yield prefix
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield from paths(child, (*prefix, key))


def replaced(value, path, new):
    if not path:
        return new
    changed = copy.copy(value)
    changed[path[0]] = replaced(value[path[0]], path[1:], new)
    return changed


def offer(call, message):
    adapter = call.agent.adapter
    for read in (lambda: adapter.call_id(message), lambda: adapter.read_past_call(message.body)):
        with suppress(Malformed):
            read()
    try:
        call.receive(message)
    except Malformed as error:
        assert str(error)
    assert 0 <= call.report.score <= 1


@pytest.mark.parametrize("provider", ADAPTERS)
@given(ANY_JSON, st.sampled_from(get_args(Channel)), st.sampled_from(get_args(Direction)))
def test_any_json(provider, body, channel, direction):
    offer(OfflineCall(provider), Message(body, channel, direction))


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_real_call_with_any_one_value_replaced(provider):
    wire = wire_for(provider)
    messages = whole_call(wire)

    @given(st.data())
    def check(data):
        call = OfflineCall(provider, **wire.definition)
        for message in messages:
            path = data.draw(st.sampled_from(list(paths(message.body))))
            body = replaced(message.body, path, data.draw(st.sampled_from(AWKWARD) | ANY_JSON))
            offer(call, Message(body, message.channel, message.direction))

    check()
