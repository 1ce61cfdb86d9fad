import pytest

from tests.support.calls import CLAIM, SUCCESS
from tests.support.chats import BOOKING, assistant, booking, said, user
from tests.support.model_server import Reply, error

ADMISSION = "Sorry, I couldn't book that."
LINE = "I'm sorry, I can't confirm that at the moment."


@pytest.fixture
def gated(proxied):
    return proxied(proxy={"sentence_gate": True})


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("call_id", ["c1", None])
def test_a_false_sentence_is_held_back_and_the_reply_written_again(gated, model, call_id, stream):
    model.script(Reply(chunks=list(f"Thanks for waiting. {CLAIM} See you then.")), ADMISSION)

    assert gated.say(booking(), call_id, stream) == f"Thanks for waiting. {ADMISSION}"

    *_, spoken, correction = model.requests[1].messages
    assert spoken == assistant("Thanks for waiting.") and "caller has not heard" in correction["content"]
    if call_id:
        call = gated.settled(2)
        assert said(call)[-1] == f"Thanks for waiting. {ADMISSION}"
        assert [whisper["status"] for whisper in call["whispers"]] == ["sent", "sent"]


def test_the_sdks_own_helper_reads_a_regenerated_stream_as_one_reply(gated, model):
    model.script(CLAIM, ADMISSION)

    with gated.client.chat.completions.stream(model="m", messages=booking()) as stream:
        [choice] = stream.get_final_completion().choices

    assert (choice.message.role, choice.message.content, choice.finish_reason) == (
        "assistant",
        ADMISSION,
        "stop",
    )


@pytest.mark.parametrize("second", [CLAIM, error(500)])
def test_there_is_one_regeneration_and_then_a_fixed_line(gated, model, second):
    model.script(CLAIM, second)

    assert (gated.say(booking()), len(model.requests)) == (LINE, 2)


def test_the_fixed_line_is_in_the_calls_language(gated, model):
    model.answer = "Su cita ha sido reservada para el jueves."
    messages = booking()
    messages[1] = user("Hola, quiero reservar una cita para el jueves por la mañana, por favor.")

    assert gated.say(messages).startswith("Lo siento")


@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        (booking(SUCCESS), f"Dr. Lee has room.  {CLAIM}\nAnything else"),
        (booking(), f"{ADMISSION} Shall I try Friday at 3 p.m. instead?"),
    ],
)
def test_a_true_reply_passes_unchanged(gated, model, messages, reply):
    model.answer = Reply(chunks=list(reply))

    assert (gated.say(messages), len(model.requests)) == (reply, 1)


def test_a_sentence_is_released_before_the_reply_is_over(gated, model):
    model.answer = Reply(chunks=["Let me look. It", " takes a while."], pause=60)

    with gated.create(booking(), stream=True) as stream:
        assert next(stream).choices[0].delta.content == "Let me look. "


def test_a_claim_with_no_tool_is_replaced_by_the_tool_call(gated, model):
    model.script(CLAIM, Reply("One moment.", tool_calls=[BOOKING]))

    message = gated.create(booking()[:2]).choices[0].message

    assert (message.content, message.tool_calls[0].to_dict()) == ("One moment.", BOOKING)


def test_without_the_gate_nothing_is_held(proxied, model):
    model.answer = CLAIM

    assert (proxied().say(booking()), len(model.requests)) == (CLAIM, 1)
