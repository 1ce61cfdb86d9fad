import pytest

from inference.embeddings import load_encoder
from memory.prompt import History, PinnedKind, Policy, assemble
from tests.support.long_calls import WordEncoder, assistant, calling, long_call, result, sent_text, user

TIGHT = Policy(max_tokens=250)
UNRELATED = "What time do you close?"
DISTRACTIONS = [f"My {thing} number is {4000 + at}." for at, thing in enumerate(["desk", "room", "bus"] * 6)]


def pins(prompt):
    return {kept.first: kept.kind for kept in prompt.record.kept if kept.reason == "pinned"}


@pytest.mark.parametrize(
    "fact",
    [
        "one bee sting and my throat closes",
        "I can't go near shrimp, my throat swells, is that okay?",
        "They started me on candesartan in the spring.",
        "Con las almendras se me hincha la lengua.",
        "Mio figlio non respira se mangia nocciole.",
        "Les crevettes me font gonfler la gorge.",
        "Nach einem Bienenstich bekomme ich Atemnot.",
    ],
)
def test_a_safety_fact_is_pinned_whatever_is_asked(fact):
    prompt = assemble(long_call(fact, *DISTRACTIONS, question=UNRELATED, gap=3), TIGHT)

    assert fact in sent_text(prompt) and pins(prompt) == {5: "medical_or_safety"}
    assert prompt.record.matching == "lexical"


@pytest.mark.parametrize(
    "remark", ["Is there a hospital near the hotel?", "That match was nuts, I loved it."]
)
def test_talk_that_only_sounds_medical_is_not_pinned(remark):
    assert pins(assemble(long_call(remark, question=UNRELATED), TIGHT)) == {}


@pytest.mark.parametrize("repeats", range(1, 9))
def test_a_fact_at_the_end_of_speech_with_no_full_stops_is_found(repeats):
    turn = "and then we watched the game " * repeats + "eggs make my face swell right up"

    prompt = assemble(long_call(turn, *DISTRACTIONS, question=UNRELATED, gap=3), Policy(max_tokens=400))

    assert "eggs make my face swell right up" in sent_text(prompt)


def test_the_pinned_lane_is_bounded():
    facts = [f"I'm allergic to substance number {number}." for number in range(60)]

    record = assemble(long_call(*facts, question=UNRELATED, gap=0), TIGHT).record

    assert 0 < record.tokens_pinned <= 0.3 * 250 and record.tokens_memory <= 250


def test_a_short_answer_is_recalled_with_its_question():
    exchange = [assistant("Do you have any allergies?"), user("Just kiwi."), assistant("Noted.")]

    text = sent_text(assemble(long_call(exchange, question=UNRELATED), TIGHT))

    assert 'asked "Do you have any allergies?": "Just kiwi."' in text


@pytest.mark.parametrize(
    ("kind", "encoder"),
    [
        (PinnedKind("legal", phrases=("OMBUDSMAN",)), None),
        (PinnedKind("legal", examples=("Maybe the ombudsman should hear",)), None),
        (
            PinnedKind("legal", examples=("Maybe a regulator should hear",)),
            WordEncoder({"regulator": "ombudsman"}),
        ),
    ],
)
def test_an_operator_adds_a_kind(kind, encoder):
    messages = long_call("Maybe the ombudsman should hear of this.", question=UNRELATED)

    assert pins(assemble(messages, Policy(max_tokens=250, pinned_kinds=(kind,)), encoder=encoder)) == {
        5: "legal"
    }


def test_an_omitted_turn_returns_when_it_is_asked_about():
    remark = [user("Go on."), assistant("The rooftop terrace shuts during thunderstorms.")]
    history = History()

    def asked(question):
        messages = long_call(remark, *DISTRACTIONS, question=question, gap=2)
        return sent_text(assemble(messages, TIGHT, history=history))

    assert "thunderstorms" not in asked("What is my desk number?")
    assert "thunderstorms" in asked("When does the rooftop terrace shut?")


def test_another_embedding_model_finds_what_shares_no_word():
    remark = [user("Go on."), assistant("Parking costs extra.")]
    messages = long_call(remark, *DISTRACTIONS, question="Garage fees?", gap=2)

    prompt = assemble(messages, TIGHT, encoder=WordEncoder({"garage": "parking", "fees": "costs"}))

    assert "Parking costs" in sent_text(prompt) and prompt.record.matching == "semantic"
    assert "Parking costs" not in sent_text(assemble(messages, TIGHT))


def test_an_old_tool_result_is_recalled_as_data():
    exchange = [calling("a", name="book_table"), result("a", '{"confirmation": "ZX81"}'), assistant("Done.")]

    text = sent_text(assemble(long_call(exchange, question="What was the confirmation?"), TIGHT))

    assert 'tool "book_table"' in text and "ZX81" in text


def test_rank_decides_the_form():
    turns = [
        f"The {thing} number is {at}7. Well, that was a really good show."
        for at, thing in enumerate("ABCDEFGH" * 5)
    ]

    record = assemble(long_call(*turns, question="Which number?", gap=1), Policy(max_tokens=600)).record

    excerpts = [kept for kept in record.kept if kept.score is not None]
    assert {kept.form for kept in excerpts} == {"full", "sentence", "gist"}


@pytest.mark.parametrize(
    ("said", "stale", "current"),
    [
        (["My locker code is 5520.", "Sorry, I misread it, the locker code is 7194."], "5520", "7194"),
        (["My locker code is 5520.", "My locker code is 7194."], "5520", "7194"),
        (["I take warfarin every night.", "Actually they switched me to apixaban."], "warfarin", "apixaban"),
        (["Mi clave es 5520.", "Perdón, me equivoqué, la clave es 7194."], "5520", "7194"),
        (
            [
                "My locker code is 5520.",
                "Sorry, the locker code is 6001.",
                "No wait, the locker code is 7194.",
            ],
            "5520",
            "7194",
        ),
        (
            [[user("My locker code is 5520."), assistant("Got it, 5520.")], "Oops, the locker code is 7194."],
            "5520",
            "7194",
        ),
    ],
)
def test_a_corrected_fact_never_appears_without_its_correction(said, stale, current):
    messages, history = long_call(*said, question=f"Did I say {stale}?", gap=12), History()

    texts = [
        "\n".join(
            each["content"]
            for each in assemble(messages, Policy(max_tokens=cap), history=history).messages[:-1]
        )
        for cap in range(30, 330, 4)
    ]

    assert all(current in text for text in texts if stale in text)
    assert stale in texts[-1]


def test_a_request_embeds_only_what_is_new():
    encoder, history = WordEncoder(), History()
    messages = long_call("My locker code is 5520.", question=UNRELATED)
    assemble(messages, TIGHT, history=history, encoder=encoder)
    history.index.embed(history.index.waiting(encoder), encoder)
    encoder.encoded.clear()

    assemble(
        [*messages, assistant("At nine."), user("And when do you open?")],
        TIGHT,
        history=history,
        encoder=encoder,
    )

    assert encoder.encoded == ["And when do you open?"]


def test_out_of_patience_the_rest_is_matched_by_words_and_the_record_says_so():
    messages = long_call("My locker code is 5520.", question="What is my locker code?")

    prompt = assemble(messages, TIGHT, encoder=WordEncoder(), patience=0)

    assert prompt.record.matching == "partial" and "5520" in sent_text(prompt)


@pytest.mark.slow
def test_the_real_model_recalls_by_meaning():
    remark = [user("Go on."), assistant("Dogs and cats are welcome in every room.")]
    messages = long_call(
        remark,
        "A whiff of bleach and I can't get any air.",
        *DISTRACTIONS,
        question="Can I bring a pet?",
        gap=2,
    )
    encoder = load_encoder()

    prompt = assemble(messages, TIGHT, encoder=encoder)

    assert "Dogs and cats" in sent_text(prompt) and "bleach" in sent_text(prompt) and pins(prompt)
    assert prompt == assemble(messages, TIGHT, encoder=load_encoder())
