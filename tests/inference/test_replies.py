import pytest
from pydantic import BaseModel

from inference.replies import read_answer


class Note(BaseModel):
    text: str


class Maybe(BaseModel):
    note: Note | None = None


@pytest.mark.parametrize(
    "reply",
    [
        '{"text": "yes"}',
        '```json\n{"text": "yes"}\n```',
        'Here it is {as asked}:\n```\n{"text": "yes"}\n```\nAnything else?',
        '<think>Perhaps {"text": "no"}, or {"text": </think>\n{"text": "yes"}',
        'Perhaps {"text": "no"}.</think>{"text": "yes"}',
        'A draft: {"text": "no"}. The answer: {"text": "yes"}',
        '{"text": "yes"} from the result {"ok": true}',
        '{"text": "y\\u0000es"}',
    ],
)
def test_the_answer_is_found(reply):
    assert read_answer(reply, Note).text == "yes"


def test_a_quoted_tag_is_only_text():
    assert read_answer('{"text": "</think> {}"}', Note).text == "</think> {}"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        '<think>Perhaps {"text": "no"}',
        '<think>Perhaps {"text": "no"}</think> I cannot say.',
        '{"draft": {"text": "no"}, "text": "cut of',
        '{"draft": {"text": "no"}}',
        '{"a":' * 100_000,
        '{"' * 400_000,
    ],
    ids=lambda reply: reply[:30],
)
def test_nothing_is_guessed(reply):
    with pytest.raises(ValueError, match="the reply"):
        read_answer(reply, Note)


@pytest.mark.parametrize(
    "reply",
    ['{"note": {"text": "yes"}} from the result {"ok": true}', '{"note": {"text": "yes"}} or else {}'],
)
def test_a_stray_object_does_not_pass_for_an_answer_whose_fields_are_optional(reply):
    assert read_answer(reply, Maybe).note.text == "yes"


def test_an_object_with_none_of_the_fields_is_no_answer():
    with pytest.raises(ValueError, match="none of"):
        read_answer('{"error": "overloaded"}', Maybe)
