from dataclasses import replace

import pytest

from oracle.run import failed
from reducer.events import OracleRan
from tests.adapters.wires import PROVIDERS, wire_for
from tests.support.calls import SUCCESS
from tests.support.offline import OfflineCall


@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_finished_turn_and_result_asks_for_one_run(provider):
    wire = wire_for(provider)
    call = OfflineCall(provider, wire.call_id, **wire.definition)
    call.agent = replace(call.agent, model_roles=frozenset({"oracle"}))
    apply = call._apply

    def apply_then_work(build):
        def build_then_work(change):
            build(change)
            if "oracle" in change.work:
                change.add(OracleRan(run=failed(change.state, "error", "no model")))

        apply(build_then_work)

    call._apply = apply_then_work
    call.receive(*wire.start())
    for number in range(3):
        call.receive(*wire.caller(f"Please book room {number}."), *wire.agent("One moment."))
        call.receive(*wire.tool_call(f"t{number}", "book_room", {"room": number}))
        call.receive(*wire.tool_result(f"t{number}", "book_room", SUCCESS), *wire.agent(f"That is {number}."))
    results = sum(run.returned is not None for run in call.state.runs.values())
    assert call.state.oracle.runs == 3 + results
