import pytest

from tests.adapters.wires.inworld import InworldWire
from tests.support.offline import OfflineCall


@pytest.fixture
def wire():
    return InworldWire()


@pytest.fixture
def call(wire):
    return OfflineCall("inworld").receive(*wire.start())


@pytest.mark.parametrize(
    "deltas",
    [
        ["I'd like", " Wednesday", " at two"],
        ["I'd like", "I'd like Wednesday", "I'd like Wednesday", "I'd like Wednesday at two"],
        ["I'd like.", "I'd like Wednesday at ten", "I'd like Wednesday at two"],
    ],
)
def test_caller_deltas_add_or_restate(call, wire, deltas):
    for delta in deltas:
        call.receive(
            wire.server("conversation.item.input_audio_transcription.delta", item_id="u1", delta=delta)
        )
    assert call.turns == [("caller", "I'd like Wednesday at two")]


def test_text_and_audio_deltas_of_one_reply_are_one_turn(call, wire):
    for delta in ("Good", " morning."):
        for kind in ("response.output_text.delta", "response.output_audio_transcript.delta"):
            call.receive(wire.server(kind, response_id="r1", item_id="a1", delta=delta))
    assert call.turns == [("agent", "Good morning.")]


def test_a_content_part_can_be_the_only_final(call, wire):
    frames, place = wire.begin_reply("Good")
    call.receive(
        *frames, wire.server("response.content_part.done", **place, part={"transcript": "Good day."})
    )
    assert call.turns == [("agent", "Good day.")]


def test_only_errors_that_matter_are_logged(call, wire):
    call.receive(
        wire.server("error", error={"code": "response_cancel_not_active", "message": "Nothing to cancel."}),
        wire.server("error", message="Quota exceeded."),
    )
    [error] = [bytes(row.data) for row in call.rows if row.type == "error"]
    assert b"Quota exceeded." in error
