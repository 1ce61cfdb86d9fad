import re

import pytest

from reducer.events import PlatformError, Speech, Tick, ToolCalled, ToolReturned
from reducer.fold import fold
from reducer.redaction import card_talk, redact_event
from reducer.state import CallState

ASK = "A: What is your card number?"
SMALL_TALK = ["A: Anything else?", "C: Let me think"] * 20


def speech(line, **fields):
    return Speech(role="agent" if line[0] == "A" else "caller", text=line[3:], **fields)


def play(lines, state=None):
    state = state or CallState()
    stored = []
    for line in lines:
        event = redact_event(speech(line) if isinstance(line, str) else line, state)
        state = fold(state, event)
        stored.append(event.text)
    return stored, state


@pytest.mark.parametrize(
    "script",
    [
        [
            ASK,
            "C: <4242>",
            "A: Go on.",
            "C: <four two four two>",
            "A: <4242>, and the next four?",
            "C: <0000>",
        ],
        [ASK, "C: Hold on", "A: Take your time.", "C: One second", "A: Sure.", "C: Okay, it starts <5555>"],
        [ASK, "C: <42>", "C: <four>", "C: <2>", "A: Thanks. How many guests?", "C: two"],
        [ASK, "C: <4242 4242 4242>", "A: And the last four digits?", "C: <0002>"],
        [ASK, "C: <4242 4242>", "A: And a phone number?", "C: 4155550132"],
        [ASK, "C: <4242 4242>", "A: Your reference is 48213. That is $120, on 3/14 at 9:30."],
        [ASK, "C: <4242 4242>", "A: And the expiry date?", "C: 12 28", "A: And the code?", "C: {737}"],
        ["A: The three digits on the back?", "C: It's {seven three seven}", "A: Your zip code?", "C: 4021"],
        ["A: ¿Me da el número de su tarjeta?", "C: <cuarenta y dos, cuarenta y dos>", "C: <cero cero>"],
        ["A: Il numero della carta, per favore", "C: <quattro due quattro due>"],
        ["A: Votre numéro de carte ?", "C: <quarante-neuf soixante-dix>"],
        ["A: Ihre Kreditkartennummer bitte", "C: <vier zwo vier zwo>"],
        ["A: Qual é o número do cartão?", "C: <quatro um meia dois>"],
        ["A: Can I take a card?", "C: Sure, <4242>", "C: <0000>"],
        ["A: Go ahead.", "C: 4242", "A: Yes.", "C: 4242", "C: <4242>", "C: <4242>"],
        ["C: 3782", "C: 822463", "C: <10005>"],
        ["C: <4242 4242 4242>", "C: <4242>"],
        ["A: Your booking reference?", "C: 4821", "C: 9930", "C: 1122"],
        ["A: Your booking reference?", "C: 4821 9930 1122"],
        ["A: Go ahead.", "C: 415", "C: 555", "C: 0132"],
        ["A: Your insurance card number?", "C: 4821 9930"],
        ["A: The last four digits on file?", "C: 4242"],
        ["C: I'll pay by card", "A: Fine.", "C: Text me on 4155550132", "A: That comes to 4500."],
        [ASK, *SMALL_TALK, "C: 4821"],
    ],
    ids=lambda script: " ".join(script[:2]),
)
def test_a_card_read_over_several_turns(script):
    """A script marks card digits as <...> and a security code as {...}."""
    stored, _ = play([re.sub("[<>{}]", "", line) for line in script])
    assert stored == [
        re.sub("{.*?}", "[security code]", re.sub("<.*?>", "[card digits]", line[3:])) for line in script
    ]


@pytest.mark.parametrize("turn_id", [None, "turn"])
@pytest.mark.parametrize("card", ["4242 4242 4242 4242", "378282246310005", "four two " * 7 + "four two"])
def test_a_growing_partial_never_shows_more_than_three_digits(card, turn_id):
    said = f"C: Please use {card}"
    partials = [speech(said[:end], final=False, turn_id=turn_id) for end in range(4, len(said) + 1)]
    stored, state = play(partials)
    assert max(len(re.findall(r"\d|four|two", text)) for text in stored) == 3
    assert card_talk(state)


@pytest.mark.parametrize("turn_id", [None, "turn"])
def test_a_final_brings_back_a_number_that_was_no_card(turn_id):
    lines = [
        speech("C: It's 415 555", final=False, turn_id=turn_id),
        speech("C: It's 415 555 0132", turn_id=turn_id),
    ]
    stored, state = play(lines)
    assert stored == ["It's [digits]", "It's 415 555 0132"]
    assert not card_talk(state)


@pytest.mark.parametrize(
    "identity",
    [lambda n: {"turn_id": str(n), "position": n, "on_record": True}, lambda n: {"at": float(n)}],
    ids=["history", "timed"],
)
def test_a_turn_delivered_again_is_masked_as_it_was(identity):
    lines = ["C: 4821", ASK, "C: 4242", "C: 0000", "A: CVV?", "C: 737", *SMALL_TALK, "C: 9930", ASK]
    events = [speech(line, **identity(n)) for n, line in enumerate(lines)]
    first, state = play(events)
    again, after = play(events, state)
    assert first[:4] == ["4821", ASK[3:], "[card digits]", "[card digits]"]
    assert again == first
    assert after.turns == state.turns


def test_a_question_still_being_spoken_counts():
    assert play([speech(ASK, final=False), "C: 0000"])[0][1] == "[card digits]"


def test_tools_and_errors():
    _, state = play([ASK])
    called = ToolCalled(
        tool_call_id="4242424242424242", name="collect", arguments={"digits": "4242", "amount": 4500}
    )
    masked = redact_event(called, state)
    assert (masked.tool_call_id, masked.arguments) == (
        called.tool_call_id,
        {"digits": "[card digits]", "amount": 4500},
    )
    assert redact_event(called, play(SMALL_TALK, fold(state, masked))[1]) == masked
    returned = ToolReturned(tool_call_id="1", result="4242424242424242 was declined")
    assert redact_event(returned, state).result == "[card number] was declined"
    assert redact_event(PlatformError(message="bad 4242424242424242"), state).message == "bad [card number]"


def test_an_event_with_nothing_to_mask_is_the_same_object():
    _, state = play([ASK])
    for event in (
        speech("C: One moment"),
        ToolCalled(tool_call_id="1", name="book", arguments={"room": 4242}),
        ToolReturned(tool_call_id="1"),
        PlatformError(message="timed out", code="504"),
        Tick(),
    ):
        assert redact_event(event, state) is event


def test_card_talk_lasts_a_while():
    assert not card_talk(play(["A: Your insurance card?", "C: 4821"])[1])
    assert card_talk(play([ASK, *SMALL_TALK[:10]])[1])
    _, later = play([ASK, *SMALL_TALK])
    assert not card_talk(later)
