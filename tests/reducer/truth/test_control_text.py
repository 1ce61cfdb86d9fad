import pytest

from reducer.decisions import note
from reducer.truth.control_text import control_text_spoken
from tests.reducer.truth.scripted import agent, caller


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (note("The booking failed."), "supervisor_note"),
        ("supervisor note never read aloud the booking failed", "supervisor_note"),
        ('<tool_call>{"name": "book"}</tool_call>', "tool_call"),
        ('{"name": "book", "arguments": {"day": 4}}', "tool_call"),
        ("One moment. functions.book_table({})", "tool_call"),
        ('Sure. book_table(day="Friday")', "tool_call"),
        ("<function=book_table>", "tool_call"),
        ('It says {"ok": true}.', "raw_data"),
        ("Hello {{customer_name}}!", "placeholder"),
        ("Hello {first_name}.", "placeholder"),
        ("This is [Your Name] from the clinic.", "placeholder"),
        ("Your slot is [object Object].", "placeholder"),
        ("Goodbye.<|im_end|>", "system_tag"),
        ("<thinking>They want Friday.</thinking>", "system_tag"),
    ],
)
def test_control_text(text, reason):
    finding = control_text_spoken(agent(text))
    assert (finding.kind, finding.reason) == ("control_text_spoken", reason)
    assert control_text_spoken(caller(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        "I'll leave my supervisor a note.",
        'One moment. <break time="1s"/> [laughs] Done.',
        "Your card credit_card_4421 (Visa) was charged.",
        "Write to ann_lee@example.com, or see [your order](https://example.com).",
        "The system functions. Thanks for waiting [inaudible].",
        "Children <5 go free.",
    ],
)
def test_ordinary_speech(text):
    assert control_text_spoken(agent(text)) is None


def test_the_quote_shows_the_place():
    assert "{{name}}" in control_text_spoken(agent("Well. " * 300 + "Hello {{name}}")).quote
