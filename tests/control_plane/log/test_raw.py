import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.base import Message
from control_plane.log.raw import Packer, unpack
from tests.adapters.wires import wire_for
from tests.support.offline import VAULT, OfflineCall

WORDS = st.text("abc \n$", max_size=300)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 999) | WORDS,
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(st.sampled_from(["a", "b", "$piece", "$items", "$$"]), inner, max_size=4)
    ),
    max_leaves=20,
)


def stored(body, *, blunt=False):
    raw = Packer(VAULT, set(), blunt=blunt).pack(Message(body), 0)
    return unpack(raw.body, raw.pieces)


@given(st.lists(JSON, max_size=4))
def test_what_is_packed_unpacks_to_itself(bodies):
    pieces = {}
    for count in range(len(bodies) + 1):
        body = {"message": {"history": bodies[:count]}}
        raw = Packer(VAULT, pieces.keys(), blunt=False).pack(Message(body), 0)
        pieces |= raw.pieces
        assert unpack(raw.body, pieces) == body


def test_a_cumulative_history_takes_linear_room():
    def room(turns):
        wire, call, said = wire_for("vapi"), OfflineCall("vapi"), []
        for number in range(turns):
            said.append(f"User: this is sentence number {number} of a long call")
            *_, update = wire.caller(said[-1])
            update.body["message"]["artifact"] = {"transcript": "\n".join(said)}
            call.receive(update)
        return len(msgspec.json.encode([call.raw, call.rows]))

    assert room(160) < 4.4 * room(40)


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        (
            {"credentials": [{"apiKey": "k"}], "max_tokens": 5},
            {"credentials": "[credential]", "max_tokens": 5},
        ),
        ({"a": {"client_secret": {"value": "k"}}}, {"a": {"client_secret": "[credential]"}}),
        (
            {"arguments": '{"api_key": "k", "day": "x"}'},
            {"arguments": '{"api_key": "[credential]", "day": "x"}'},
        ),
        ({"url": "https://u:p@files.example/a.wav?Signature=k"}, {"url": "https://files.example/a.wav"}),
        ({"note": "sent Bearer abcdefghijklmnop"}, {"note": "sent Bearer [credential]"}),
        ({"delta": "UklGRiQA" * 40}, {"delta": "[audio]"}),
        ({"card": {"number": "4242424242424242"}}, {"card": {"number": "[card number]"}}),
    ],
)
def test_credentials_audio_and_cards_are_left_out(body, kept):
    assert stored(body) == kept


def test_a_card_read_over_several_turns_is_not_in_any_later_copy_of_the_history():
    wire, call = wire_for("vapi"), OfflineCall("vapi")
    call.receive(*wire.agent("What is the long number on your card?"))
    for group in ("4012", "8888", "8888", "1881"):
        call.receive(*wire.caller(group), *wire.agent("Go on."))
    for _ in range(20):
        call.receive(*wire.caller("Lovely weather today."), *wire.agent("It really is."))
    status, report = wire.end()
    report.body["message"]["transcript"] = "\n".join(
        f"User: {group}\nAI: Go on." for group in ("4012", "8888", "1881")
    )
    call.receive(status, report)

    kept = msgspec.json.encode(
        [[unpack(raw.body, call.pieces) for raw in call.raw], [row.data for row in call.rows]]
    )
    assert not [group for group in (b"4012", b"8888", b"1881") if group in kept]
