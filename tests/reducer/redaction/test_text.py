import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text_to_num import text2num

from reducer.redaction import redact_text, redact_value
from reducer.redaction.number_words import VALUES, digit_groups, parts_of

seeded = settings(derandomize=True, deadline=None, max_examples=300)

DIGIT_WORDS = (
    "zero one two three four five six seven eight nine",
    "oh One TWO three four five six seven eight nine",
    "cero uno dos tres cuatro cinco seis siete ocho nueve",
    "zero uno due tre quattro cinque sei sette otto nove",
    "zéro un deux trois quatre cinq six sept huit neuf",
    "null eins zwo drei vier fünf sechs sieben acht neun",
    "zero um dois três quatro cinco meia sete oito nove",
)
SCRIPTS = ("0123456789", "٠١٢٣٤٥٦٧٨٩", "०१२३४५६७८९", "０１２３４５６７８９")


@st.composite
def cards(draw):
    prefix, length = draw(
        st.sampled_from([("4", 16), ("55", 16), ("2223", 16), ("37", 15), ("6011", 16), ("36", 14)])
    )
    size = length - len(prefix) - 1
    body = prefix + draw(st.text("0123456789", min_size=size, max_size=size))
    total = sum(sum(divmod(int(digit) * (2 - index % 2), 10)) for index, digit in enumerate(body[::-1]))
    return body + str(-total % 10)


@seeded
@given(
    cards(),
    st.sampled_from(SCRIPTS),
    st.sampled_from([" ", "-", ", ", "\n", "\u00a0", " - ", "_", "... "]),
    st.data(),
)
def test_a_card_in_any_grouping_and_script(card, script, separator, data):
    cuts = data.draw(st.sets(st.integers(1, len(card) - 1)))
    written = "".join((separator if index in cuts else "") + script[int(d)] for index, d in enumerate(card))
    assert redact_text(f"Use {written}, thanks") == "Use [card number], thanks"


@seeded
@given(cards(), st.sampled_from(DIGIT_WORDS), st.sampled_from([" ", ", ", "-", " uh ", ". "]))
def test_a_card_spoken_digit_by_digit(card, words, separator):
    spoken = separator.join(words.split()[int(digit)] for digit in card)
    assert redact_text(f"Use {spoken}, thanks") == "Use [card number], thanks"


@pytest.mark.parametrize(
    "card",
    [
        "forty-two " * 7 + "forty-two",
        "four triple one, double one double one, eleven eleven, 1111",
        "double 5 double 5 double five double five triple 5 5 quadruple four",
        "four thousand, oh five six six, five five six six, five five five six",
        "forty-two hundred and forty-two, " * 3 + "four thousand two hundred forty two",
        "four two four two, um, 4242, and then forty two 42 dash four two four two",
        "four two for two four to four two four two four too four two four two",
        "oh four two four two four two four two four two four two four two four two",
        "four two four sorry " + "four two " * 7 + "four two",
        "four two " * 8 + "twelve twenty eight one two three",
        "cuarenta y dos " * 7 + "cuarenta y dos",
        "cuatro mil doscientos cuarenta y dos, " * 3 + "cuatro mil doscientos cuarenta y dos",
        "quarantadue " * 6 + "quattromiladuecentoquarantadue",
        "quarante-neuf soixante-dix dix zéro zéro zéro zéro zéro zéro zéro zéro quatorze",
        "quarante-neuf quatre-vingt-huit quarante-trois quatre-vingt-huit quarante-trois "
        "quatre-vingt-huit quarante-trois zéro cinq",
        "zweiundvierzig " * 5 + "zwei und vierzig viertausendzweihundertzweiundvierzig",
        "quarenta e dois " * 7 + "quarenta e dois",
        "4242.4242.4242.4242",
        "4242/4242/4242/4242",
        "4242\u200b4242\u200b4242\u200b4242",
        "4222222222222",
        "601 1000000000004",
        "double 5 double 5 double 5 double 5 double 5 double 5 double 4 double 4",
    ],
)
def test_other_ways_to_give_a_card(card):
    assert redact_text(f"Take {card}. Thanks") == "Take [card number]. Thanks"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("İ卡号4242424242424242です", "İ卡号[card number]です"),
        ("pay?cc=4242%204242+4242+4242&n=2", "pay?cc=[card number]&n=2"),
        ('{"said": "it is\\n4242424242424242", "cut', '{"said": "it is\\n[card number]", "cut'),
        ("card4242424242424242exp", "card[card number]exp"),
        ("4155550132,4242424242424242,1735099200000", "4155550132,[card number],1735099200000"),
        ("4242 4242 4242 4242 5555 5555 5555 4444", "[card number] [card number]"),
        ("424 242 424 242 4242 and 2 tickets", "[card number] and 2 tickets"),
        ("4242 4242 4242 4242 12/28 CVV 123", "[card number] 12/28 CVV [security code]"),
        ("4242 4242, hang on a second, 4242 4242", "[card digits], hang on a second, [card digits]"),
        ("My card number is 4242 4242 4242 4243", "My card number is [card digits]"),
        ("My card is 4242", "My card is [card digits]"),
        ("Card number 4242 4242, booking 48213", "Card number [card digits], booking 48213"),
        ("el código de seguridad es uno dos tres", "el código de seguridad es [security code]"),
        ("Die Prüfnummer ist 737.", "Die Prüfnummer ist [security code]."),
        (
            "C.V.V. 737, the three digit code is 737",
            "C.V.V. [security code], the three digit code is [security code]",
        ),
        ("It's 737 on the back", "It's [security code] on the back"),
        ("On my Visa the code is 737", "On my Visa the code is [security code]"),
    ],
)
def test_only_the_card_is_masked(text, expected):
    assert redact_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Call 415-555-0132, 415-555-0198 or +49 1512 3456 7895",
        "four one five five five five oh one three two",
        "Booking reference 4821 9930 1122, order 4242 4242 4242 4243",
        "4821 9930 1122",
        "phone 4222222222222",
        "at 1735099200003 or 1735099200000004",
        "2026-12-25T04:07:19.424242Z, 25/12/2026, 20261225040719",
        "0.4242424242424242 and 37.8282246310005",
        "42424242-4242-4242-4242-424242424242",
        "call_4242424242424242 function-call-4242424242424242 a4242424242424242f",
        "Your Visa ending in 4242 was charged $4,500.00 on March 14, 2026 at 3:30",
        "credit_card_4421486",
        "Your card number is saved, and that is twenty dollars and fifty cents, for March 14, 2026.",
        "If the card number fails, try 800 555 0199",
        "My card number? It shows **** 4242",
        "My insurance card number is 4821 9930",
        "The security code we texted you is 482913",
        "The door code is 4821",
        "One moment, oh, that is due to a delay",
    ],
)
def test_other_numbers_stay(text):
    assert redact_text(text) is text


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", "nineteen hundred ninety nine"),
        ("en", "four thousand one hundred and five"),
        ("es", "cinco mil quinientos veinticuatro"),
        ("it", "tremilasettecentottantadue"),
        ("it", "ventotto"),
        ("fr", "soixante et onze"),
        ("fr", "mille neuf cent quatre vingt dix sept"),
        ("de", "sechstausendelf"),
        ("de", "siebenhundertachtundsechzig"),
        ("pt", "quatro mil e quinhentos e doze"),
    ],
)
def test_number_words_agree_with_text2num(language, words):
    parts = [part for word in words.split() for part in parts_of(word)]
    assert digit_groups(parts) == [str(text2num(words, language))]


FRAGMENTS = [
    *("4242", "4242 4242", "4242424242424242", "123", "7", "12/28", "0.5", "double", "um", "for", "und"),
    *(
        "card number",
        "card",
        "cvv",
        "code is",
        "phone",
        "dollars",
        "[card digits]",
        "x" * 70,
        '"',
        "[",
        "]",
        "+",
    ),
]


@seeded
@given(
    st.lists(
        st.tuples(
            st.sampled_from(FRAGMENTS) | st.sampled_from(sorted(VALUES)),
            st.sampled_from(["", " ", " ", ", ", "\n", "-"]),
        )
    ),
    st.booleans(),
)
def test_masking_twice_changes_nothing_more(fragments, blunt):
    once = redact_value("".join(map("".join, fragments)), blunt=blunt)
    assert redact_value(once, blunt=blunt) == once


@pytest.mark.parametrize("filler", ["4", "4 ", "four ", "hundert", "cvv 123 ", "1.", "[", "um ", "a-1", " "])
def test_a_card_is_found_after_a_long_repetitive_text(filler):
    assert redact_text(filler * 20_000 + " thanks 4242424242424242").endswith(" thanks [card number]")
