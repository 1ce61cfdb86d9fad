from hypothesis import given
from hypothesis import strategies as st

from inference.tokens import count_tokens
from memory.ledger import distilled, render
from memory.ledger.coverage import digest
from reducer.ledger import Distillation, Entry, Ledger


def ledger_of(*entries):
    defaults = {"kind": "fact", "topic": "note", "turn_id": "t"}
    return Ledger(
        entries=tuple(
            Entry(**{**defaults, "id": at, "turn": at, "value": entry["quote"], **entry})
            for at, entry in enumerate(entries, 1)
        )
    )


CROWDED = ledger_of(
    {"quote": "I take warfarin", "critical": True},
    {"quote": "my bicycle is purple"},
    *({"quote": f"parcel number {number} is late"} for number in range(100)),
)


@given(st.integers(-5, 3000))
def test_it_keeps_to_any_budget_and_accounts_for_every_entry(budget):
    rendering = render(CROWDED, budget, count_tokens)
    assert rendering.tokens == count_tokens(rendering.text) <= max(budget, 0)
    assert sorted(rendering.shown + rendering.left_out) == list(range(1, 103))


def test_safety_facts_go_first_then_what_is_asked_about():
    assert "warfarin" in render(CROWDED, 120, count_tokens).text
    assert "purple" not in render(CROWDED, 120, count_tokens).text
    assert "purple" in render(CROWDED, 120, count_tokens, "What colour is my bicycle?").text


def test_a_superseded_value_is_never_shown():
    text = render(ledger_of({"quote": "it is 1234"}, {"quote": "it is 5678", "supersedes": 1}), 500, len).text
    assert text.splitlines()[1:] == ['- Turn 2, caller (note, corrected): "it is 5678"']


@given(st.text(alphabet='a"”\n\r\u2028<|>[]\\ '))
def test_speech_cannot_leave_its_quotation(quote):
    _, line = render(ledger_of({"quote": quote}), 10_000, len).text.splitlines()
    assert line.count('"') == 2
    assert not set(line) & set("<>[]|”\\")


def test_what_patterns_found_is_shown_only_beside_a_distiller():
    ledger = ledger_of({"quote": "58306", "origin": "pattern"})
    assert render(ledger, 500, len).text == ""
    assert "58306" in render(ledger.after(Distillation(read=("any",))), 500, len).text


def having_read(turns, doubted=()):
    digests = tuple(digest(*turn) for turn in turns)
    return Ledger().after(Distillation(read=digests, doubted=tuple(digests[at] for at in doubted)))


READ = [
    ("caller", "Yes."),
    ("agent", "And where are you travelling to?"),
    ("caller", "To Leeds, on Friday night."),
]


def test_a_chat_history_is_matched_by_its_words():
    history = [
        ("system", "Yes."),
        ("user", "yes"),
        ("assistant", "And where are you travelling to"),
        ("tool", "Yes."),
        ("user", "To Leeds, on Friday night."),
        ("user", "Yes."),
    ]
    assert distilled(having_read(READ), history) == [False, True, True, False, True, False]


def test_an_edited_or_doubted_turn_and_a_later_yes_are_not_stood_in_for():
    assert distilled(having_read(READ), [*READ[:2], ("user", "To York, on Friday night.")]) == [
        True,
        True,
        False,
    ]
    assert distilled(having_read(READ, doubted=[1]), READ) == [True, False, True]
    assert distilled(having_read(READ), [READ[2], ("user", "Yes.")]) == [True, False]
