import pytest

from tests.adapters.wires.pipecat import PipecatWire
from tests.support.offline import OfflineCall


@pytest.fixture
def wire():
    return PipecatWire()


@pytest.mark.parametrize(
    ("kind", "fields", "outcome"),
    [
        ("FunctionCallResultFrame", {"result": "Done.", "error": "RuntimeError: db down"}, "failed"),
        ("FunctionCallResultFrame", {"result": {"ok": True}, "is_final": False}, "pending"),
        ("FunctionCallResultFrame", {"result": None}, "succeeded"),
    ],
)
def test_a_results_flags_outweigh_its_body(wire, kind, fields, outcome):
    returned = wire.frame(kind, tool_call_id="t1", **fields)

    assert OfflineCall("pipecat").receive(*wire.tool_call("t1", "book", {}), *returned).tools == [
        ("book", outcome)
    ]


def test_a_reply_that_only_calls_a_tool_is_no_turn(wire):
    assert OfflineCall("pipecat").receive(*wire.agent("")).turns == []


def test_a_pipeline_with_no_llm_service_accuses_nobody(wire):
    call = OfflineCall("pipecat").receive(
        *wire.frame("start", shows_tools=False), *wire.agent("You're booked.")
    )

    assert call.wait(5).reasons == []
    assert [finding.kind for finding in call.close().report.findings] == ["unverifiable_claim"]


def test_only_a_whisper_of_this_call_can_be_confirmed(wire):
    call = OfflineCall("pipecat", preamble="Be brief.").receive(*wire.start())
    [whisper_id] = call.state.whispers
    call.receive(*wire.frame("note_shown", id="another"), *wire.frame("note_shown", id=whisper_id))

    assert [whisper.status for whisper in call.state.whispers.values()] == ["confirmed"]
