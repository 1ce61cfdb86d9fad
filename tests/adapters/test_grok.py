import pytest

from reducer.decisions import Decision, note
from reducer.timeline import timeline, transcript
from tests.adapters.wires.grok import GrokWire
from tests.support.offline import OfflineCall

CALLER = "conversation.item.input_audio_transcription"
NOTE = Decision(source="human", reason="human", subject="note", text=note("Offer Friday."))


@pytest.fixture
def wire():
    return GrokWire()


@pytest.fixture
def call(wire):
    return OfflineCall("grok").receive(*wire.start())


@pytest.mark.parametrize("id_in_echo", [{}, {"id": "chosen-by-the-server"}])
def test_the_echo_looks_like_the_caller_and_only_confirms(call, wire, id_in_echo):
    [(_, action)] = call.issue(NOTE).sent
    assert wire.note_in(action) == f"<instruction>{NOTE.text}</instruction>"
    call.receive(wire.added(action.message["item"] | id_in_echo))

    assert call.turns == []
    assert [whisper.status for whisper in call.state.whispers.values()] == ["confirmed"]


def test_the_system_role_is_opt_in(wire):
    call = OfflineCall("grok", provider_options={"whisper_role": "system"}).receive(*wire.start()).issue(NOTE)
    item = call.sent[0][1].message["item"]
    assert (item["role"], item["content"][0]["text"]) == ("system", NOTE.text)


def test_not_even_a_nudge_asks_for_a_response(wire):
    call = OfflineCall("grok", reflexes={"nudge_on_dead_air": True})
    call.receive(*wire.start(), *wire.caller("Hello?")).wait(7)
    assert [whisper.status for whisper in call.state.whispers.values()] == ["unsupported"]


def test_the_preamble_waits_for_the_session(wire):
    *opening, configured = wire.start()
    call = OfflineCall("grok", preamble="Be brief.").receive(*opening)
    assert call.sent == []
    assert len(call.receive(configured).sent) == 1


def test_caller_text_is_revised_not_appended(call, wire):
    for words in ("Book Tues", "Book Thursday"):
        call.receive(wire.server(f"{CALLER}.updated", item_id="u1", transcript=words))
    assert call.turns == [("caller", "Book Thursday")]
    for words in ("Book Thursday.", "Book Thursday at ten."):
        call.receive(wire.server(f"{CALLER}.completed", item_id="u1", transcript=words, status="completed"))
    stale = [{"type": "input_audio", "transcript": "Book Thurs"}]
    call.receive(wire.added({"id": "u1", "type": "message", "role": "user", "content": stale}))
    assert call.turns == [("caller", "Book Thursday at ten.")]


def test_a_claim_in_a_reply_that_was_cut_off_is_kept(call, wire):
    call.receive(*wire.tool_call("t1", "book_appointment", {}), *wire.tool_result("t1", "", {"ok": False}))
    for frame in wire.interrupted_agent("You're booked for Thursday, and", ""):
        call.receive(frame, frame)

    [turn] = transcript(timeline(call.state))
    assert (turn.text, turn.final, turn.interrupted) == ("You're booked for Thursday, and", True, True)
    assert call.reasons == ["tool_failed", "unbacked_claim"]


def test_a_resumed_conversation_is_not_said_again(call, wire):
    for role in ("user", "assistant"):
        item = {
            "id": role,
            "type": "message",
            "role": role,
            "content": [{"type": "audio", "transcript": "Hi."}],
        }
        call.receive(wire.server("conversation.item.created", item=item))
    assert call.turns == []
