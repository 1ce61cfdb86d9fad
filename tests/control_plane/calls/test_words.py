import pytest
from hypothesis import given
from hypothesis import strategies as st

from control_plane.calls.search.excerpt import excerpt_of
from control_plane.calls.search.query import Search
from control_plane.calls.search.words import placed_words, words_in


def marked(speech, typed):
    passages = excerpt_of(speech, Search.of(typed))
    return "".join(f"[{each.text}]" if each.is_match else each.text for each in passages)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("You're BOOKED, 3:30!", ["you", "re", "booked", "3", "30"]),
        ("¿Mañana? Straße, Łódź, İSTANBUL", ["manana", "strasse", "lodz", "istanbul"]),
        ("cafe\u0301 café", ["cafe", "cafe"]),
        ("ЁЛКА Ελλάδας", ["елка", "ελλαδασ"]),
        ("予約OK。ｶﾞス", ["予", "約", "ok", "ガ", "ス"]),
        ("नमस्ते दुनिया।", ["नमस्ते", "दुनिया"]),
        ("مَرْحَبًا", ["مرحبا"]),
        ("🙂 … _", []),
    ],
)
def test_words_lose_their_case_and_accents(text, words):
    assert words_in(text) == words


@given(st.text() | st.text(st.characters(max_codepoint=127)))
def test_a_word_needs_no_escaping_and_is_the_same_with_its_place(text):
    assert words_in(text) == [word.folded for word in placed_words(text)]
    assert all(word and not set(word) & set("'\\ \0") for word in words_in(text))


@given(st.text(), st.text())
def test_an_excerpt_is_a_piece_of_the_speech(speech, typed):
    if search := Search.of(f"{typed} {speech[:9]}"):
        assert "".join(each.text for each in excerpt_of(speech, search)).strip("…") in speech


def test_the_excerpt_is_the_turn_with_the_most_terms():
    speech = "A refund?\nThe CAFÉ refunded the late fee.\nLate fee."
    assert marked(speech, 'refund cafe "late fee"') == "The [CAFÉ] [refunded] the [late fee]."
    assert marked(speech, '"the late" "late fee"') == "The CAFÉ refunded [the late][ fee]."
    assert marked("明日の予約を取り消す", "予約") == "明日の[予約]を取り消す"
    assert marked(speech, "pizza") == ""


def test_a_long_turn_is_cut_between_words_around_the_match():
    excerpt = marked(f"{'before ' * 99}needle{' after' * 99}", "needle")
    assert excerpt == f"…{'before ' * 7}[needle]{' after' * 19}…"
