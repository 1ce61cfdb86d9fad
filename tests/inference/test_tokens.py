import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.tokens import MEDIA_TOKENS, count_tokens, message_tokens, text_of


@given(st.text())
def test_never_fewer_than_one_for_four_characters(text):
    assert 4 * count_tokens(text) >= len(text)


@pytest.mark.parametrize(
    ("text", "at_least"),
    [("1 2 3 4 5 6", 6), ('{"a":[1,2]}', 7), ("你好世界", 8), ("Meine Versichertennummer lautet anders", 13)],
)
def test_dense_text_costs_more(text, at_least):
    assert count_tokens(text) >= at_least


def test_parts_media_and_tool_calls_are_counted():
    plain = {"role": "user", "content": "Look at this."}
    parts = {"role": "user", "content": [{"type": "text", "text": "Look at this."}, {"type": "image_url"}]}
    call = {**plain, "tool_calls": [{"function": {"arguments": "x" * 400}}]}

    assert text_of(parts) == "Look at this."
    assert message_tokens(parts) == message_tokens(plain) + MEDIA_TOKENS
    assert message_tokens(call) > message_tokens(plain) + 100
