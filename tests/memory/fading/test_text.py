import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.fading.text import LONGEST_SENTENCE, gist, sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I see Dr. Okafor there. It costs 4.50 now.", ["I see Dr. Okafor there.", "It costs 4.50 now."]),
        ("No, wait. It is 4471. Thanks.", ["No, wait. It is 4471. Thanks."]),
        ("Ich komme am 3. Mai an. Das passt gut.", ["Ich komme am 3. Mai an.", "Das passt gut."]),
        ("find me a hotel My wife is diabetic", ["find me a hotel", "My wife is diabetic"]),
        (" \n", []),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


@given(st.text("ab .?,\n", max_size=80), st.integers(1, 30))
def test_no_character_is_lost_and_no_sentence_is_long(text, times):
    found = sentences(text * times)

    assert "".join("".join(found).split()) == "".join((text * times).split())
    assert all(len(sentence) <= LONGEST_SENTENCE for sentence in found)


def test_a_gist_keeps_negation_numbers_and_names():
    assert gist("Well, I really can't take the vitamin A before 9.") == "I can't take vitamin A before 9"
