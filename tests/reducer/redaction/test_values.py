import json

import pytest

from reducer.redaction import redact_text, redact_value

CARD = "4242424242424242"
MASK = "[card number]"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (
            [CARD, int(CARD), float(CARD), {"deep": [f"use {CARD}"]}],
            [MASK, MASK, MASK, {"deep": [f"use {MASK}"]}],
        ),
        ({CARD: 1, "5555555555554444": 2}, {MASK: 1, f"{MASK} #2": 2}),
        (["4242", "4242", 4242, "4242"], [MASK]),
        ({"cardNumber": "4242 4243", "CVV": 737}, {"cardNumber": "[card digits]", "CVV": "[security code]"}),
        (
            {"card": {"number": "42424243", "code": "737", "exp_year": 2028, "last4": "4242"}},
            {
                "card": {
                    "number": "[card digits]",
                    "code": "[security code]",
                    "exp_year": 2028,
                    "last4": "4242",
                }
            },
        ),
    ],
)
def test_keys_numbers_and_named_fields(value, expected):
    before = json.dumps(value)
    assert redact_value(value) == expected
    assert redact_value(expected) is expected
    assert json.dumps(value) == before


def test_a_value_without_a_card_is_the_same_object():
    value = {
        "toolCallId": CARD,
        "time": 1735099200003,
        "confidence": 0.4242424242424242,
        "code": 404,
        "number": "4155550132",
        "insurance_card_number": "48219930",
        "card_number": "**** 4242",
        "result": '{"seats":  [41, 42, 43]}',
        "others": [None, True, float("nan"), float("inf"), 10**5000, "\ud800"],
    }
    assert redact_value(value) is value


def test_json_in_a_string_still_parses():
    inner = f'{{"n": {CARD}, "escaped": "\\u0034{CARD[1:]}", "cvc": "737", "odd": "\\ud800"}}'
    outer = json.loads(redact_text(json.dumps({"arguments": inner})).encode())
    assert json.loads(outer["arguments"]) == {
        "n": MASK,
        "escaped": MASK,
        "cvc": "[security code]",
        "odd": "\ud800",
    }


def test_a_repeated_key_hides_nothing():
    assert CARD not in redact_text(f'{{"a": "{CARD}", "a": 1}}')


def test_blunt_masks_pieces_and_keeps_what_a_parser_needs():
    kept = {
        "id": "4821",
        "timestamp": 1735099200003,
        "duration": 4242,
        "startedAt": "2026-12-25T04:07:19Z",
        "customer": {"number": "+14155550132"},
        "said": "one moment please",
        "sent": "1735099200003",
    }
    pieces = {
        "transcript": "AI: go on\nUser: four two\nAI: yes\nUser: 7",
        "words": ["four", "two"],
        "digit": 4,
    }
    assert redact_value(kept | pieces, blunt=True) == kept | {
        "transcript": "AI: go on\nUser: [digits]\nAI: yes\nUser: [digits]",
        "words": ["[digits]", "[digits]"],
        "digit": "[card digits]",
    }
    assert redact_value(pieces) is pieces
