"""Each kind of personal detail in speech and in tool data, and what must be left alone."""

import json
from hashlib import blake2b
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reducer.config import CallConfig, DetailKind, Redaction
from reducer.redaction.personal.dialogue import context_after
from reducer.redaction.personal.likeness import compare, could_be
from reducer.redaction.personal.masker import Masker
from reducer.redaction.personal.masks import line_up, without_tags
from reducer.redaction.personal.passage import Context

KINDS = get_args(DetailKind)
CONFIG = CallConfig(
    urgent_phrases=("chest pain",),
    redaction=Redaction(terms=("HIV", "type 2 diabetes", "Méthadone", "糖尿病"), fields=("diagnosis",)),
)


def masker(kinds=KINDS):
    return Masker(CONFIG, kinds, lambda text: blake2b(text.encode(), digest_size=6).hexdigest())


def heard(*turns, kinds=KINDS):
    """The last turn is the caller's, and the speakers alternate."""
    masking, said = masker(kinds), []
    for at, text in enumerate(turns):
        role = "caller" if (len(turns) - at) % 2 else "agent"
        masked = masking.text(text, context_after(said, role))
        assert could_be(masked, text) and compare(masked, text) == "same"
        said.append((role, masked))
    return [without_tags(text) for _, text in said]


def data(value):
    return json.loads(without_tags(json.dumps(masker().value(value))))


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("Reach me at (415) 555-0132 after 5 pm.", "Reach me at [phone] after 5 pm."),
        ("try 020 7946 0958 or +34 612 34 56 78", "try [phone] or [phone]"),
        ("it's four one five eight eight five twenty nine eighty seven", "it's [phone]"),
        ("My number is 415 555 0132. 10 am suits me.", "My number is [phone]. 10 am suits me."),
        ("send it to jane dot doe at gmail dot com please", "send it to [email] please"),
        ("It's jane_doe+x@example.org, and book me at 3:30.", "It's [email], and book me at 3:30."),
        ("I was born March 4th 2010 and I'd like May 3rd.", "I was born [dob] and I'd like May 3rd."),
        ("Kim, 04/03/1961, for 2027-01-05", "Kim, [dob], for 2027-01-05"),
        ("My SSN is one two three, four five, six seven eight nine.", "My SSN is [national id]."),
        ("Use 123-45-6789 or AB 12 34 56 C.", "Use [national id] or [national id]."),
        ("It's GB82 WEST 1234 5698 7654 32 if you need it.", "It's [bank account] if you need it."),
        (
            "Routing 021000021, account number 00012345.",
            "Routing [bank account], account number [bank account].",
        ),
        ("My member ID is X as in x-ray, Y, 4 4 9 2, thanks.", "My member ID is [health id], thanks."),
        ("Come to 221B Baker Street, London NW1 6XE at noon.", "Come to [address] at noon."),
        ("1600 Elm Ave NW, Apt 4B, Washington, DC 20500, yes", "[address], yes"),
        ("the zip code is nine four one zero nine", "the zip code is [address]"),
        ("Hi, this is Will Turner, for my daughter Emma.", "Hi, this is [name], for my daughter [name]."),
        ("Friday at nine. It's Devin Achterberg. It's Friday.", "Friday at nine. It's [name]. It's Friday."),
        ("$372. +1 215-644-9200.", "$372. [phone]."),
        ("my name is john smith i need to cancel", "my name is [name] i need to cancel"),
        (
            "I have hiv and Type 2 Diabetes, and take methadone.",
            "I have [private] and [private], and take [private].",
        ),
        ("我有糖尿病。", "我有[private]。"),
        ("Me llamo José García y nací el tres de mayo de dos mil diez.", "Me llamo [name] y nací el [dob]."),
        ("Mi chiamo Luca Bianchi, abito in via Roma 12.", "Mi chiamo [name], abito in [address]."),
        ("Je m'appelle Élodie, j'habite 12 rue de la Paix.", "Je m'appelle [name], j'habite [address]."),
        ("Ich heiße Jürgen, am dritten Mai 2010 geboren.", "Ich heiße [name], am [dob] geboren."),
        ("CPF 123.456.789-09, joao ponto s arroba uol ponto com", "CPF [national id], [email]"),
    ],
)
def test_a_detail_is_masked_and_the_rest_is_kept(said, stored):
    assert heard(said) == [stored]


@pytest.mark.parametrize(
    "turns",
    [
        ["Order 4155550199 ships on 2027-01-05 at 14:30 for $1,250.00, reference LD-2041."],
        ["You can book at example.com or visit us at acme dot com."],
        ["It's a 10 minute drive and one way costs 45 dollars."],
        ["This is ridiculous. I'm Allergic. Thanks, Goodbye."],
        ["Thanks for calling. This is Riverside Dental."],
        ["Your policy number is on file and the copay is 25. See you May 3rd 2027."],
        ["Please don't call me again. The archive is shivering."],
        ["What's your phone number?", "Actually can we do 10:30 on the 14th for 2 people?"],
        ["Your date of birth?", "First, can you move my appointment to May 3rd?"],
        ["Your phone number?", "five thirty p. m"],
        ["Your name please?", "I want a human."],
        ["Who is calling?", "chest pain"],
        ["What is the name of the song?", "Wake Up."],
    ],
)
def test_what_is_no_personal_detail_is_kept(turns):
    assert heard(*turns) == turns


@pytest.mark.parametrize(
    ("question", "answer", "stored"),
    [
        ("Who am I speaking with?", "yeah it's ada okafor", "yeah it's [name]"),
        ("Your birth date and your name?", "March 4 1961, Ada Okafor.", "[dob], [name]."),
        ("Can you spell your last name?", "S-M-Y-T-H-E.", "[name]."),
        (
            "Your full name and date of birth?",
            "Uh, Jack Lee, uh first October ninety.",
            "Uh, [name], uh [dob].",
        ),
        ("Date of birth?", "oh three oh four twenty fifteen", "[dob]"),
        ("Date of birth?", "4 March 2001. Is 5 May free?", "[dob]. Is 5 May free?"),
        ("The last four of your social?", "Sure, 6789.", "Sure, [national id]."),
        ("What is your member ID?", "1EG4-TE5-MK73", "[health id]"),
        ("And your email?", "j d o e 42 at acme dash corp dot co dot uk", "[email]"),
        ("And your address?", "It's 90 Broadway.", "It's [address]."),
        ("Your postcode?", "NW three six PQ", "[address]"),
        ("¿Cuál es su teléfono?", "seis doce treinta y cuatro cincuenta y seis", "[phone]"),
        ("Your birth date is May 3, 2011, right?", "No, May 13, 2011.", "No, [dob]."),
    ],
)
def test_an_answer_is_known_by_its_question(question, answer, stored):
    assert heard(question, answer)[-1] == stored


@pytest.mark.parametrize(
    ("masked", "original", "expected"),
    [
        ("[name], you're booked for Monday.", "Ada, you're", "shorter"),
        ("So [phone], is that right?", "So 415", "shorter"),
        ("Thanks, [name].", "Thanks, Ada. Anything else?", "longer"),
        ("Thanks, [name]!", "thanks Ada", "same"),
        ("Your [phone] is saved.", "Your table is ready.", None),
        ("[name].", "Yes.", None),
        ("[phone].", "Thursday, please.", None),
        ("[phone].", "", None),
    ],
)
def test_a_mask_stands_only_for_what_could_be_its_kind(masked, original, expected):
    assert compare(masked, original) == expected
    assert not could_be(masked, original)


def test_a_number_spread_over_turns_and_read_back():
    said = [
        "Your phone number?",
        "415",
        "Okay.",
        "555",
        "Go on.",
        "0132",
        "So 4155550132. What time?",
        "1030",
    ]
    assert heard(*said)[1:] == [
        "[phone]",
        "Okay.",
        "[phone]",
        "Go on.",
        "[phone]",
        "So [phone]. What time?",
        "1030",
    ]


def test_the_agent_does_not_answer_its_own_question():
    said = [("agent", "Your name and date of birth"), ("caller", "[name bcdf], [dob bcdf].")]
    offer = "Does May 3rd at 10:30 suit you?"
    assert masker().text(offer, context_after(said, "agent")) == offer
    assert heard("My member ID is", "Okay.", "4492")[-1] == "[health id]"


def test_what_a_tool_has_shown_is_known_in_speech():
    masking = masker()
    masking.value(
        {"patient": {"name": "May Okafor", "id": "QX7731902"}, "dob": "2011-05-03", "diagnosis": "gout"}
    )
    said = "Is May Okafor, QX 773 1902, May third twenty eleven, coming about her gout on May 3rd?"
    assert (
        without_tags(masking.text(said))
        == "Is [name], [health id], [dob], coming about her [private] on May 3rd?"
    )


def test_only_the_chosen_kinds_are_masked():
    said = "My name is Ada Okafor, on 415-555-0132, SSN 123-45-6789."
    assert heard(said, kinds=["national_id"]) == [
        "My name is Ada Okafor, on 415-555-0132, SSN [national id]."
    ]
    assert heard(said, kinds=["name", "phone"]) == ["My name is [name], on [phone], SSN 123-45-6789."]


def test_fields_are_known_by_their_keys_at_any_depth():
    given = {
        "firstName": "Ada",
        "callback_number": 4155550132,
        "billing_address": {"line1": "Rose Cottage", "city": "Leeds", "status": "verified"},
        "body": '{"memberId": "A-77", "slot": "2027-01-05T10:00"}',
        "415-555-0132": True,
    }
    assert data(given) | {"body": None} == {
        "firstName": "[name]",
        "callback_number": "[phone]",
        "billing_address": {"line1": "[address]", "city": "[address]", "status": "verified"},
        "body": None,
        "[phone]": True,
    }
    assert json.loads(data(given)["body"]) == {"memberId": "[health id]", "slot": "2027-01-05T10:00"}


def test_a_bare_name_is_masked_if_it_reads_as_a_persons():
    names = ["Ansel Thorne", "Dental Cleaning", "cleaning"]
    assert [data({"name": name})["name"] for name in names] == ["[name]", "Dental Cleaning", "cleaning"]


def test_outcomes_and_other_names_are_kept():
    result = {"email": "sent", "patient": "not found", "phone": None, "service": {"name": "Cleaning"}}
    assert data(result) == result


def test_text_past_the_limit_is_masked_unread_and_the_outcome_kept():
    masked = data({"notes": ["x" * 99_995, "Ask her about it.", "Ask Okafor."], "status": "not_found"})
    assert (masked["notes"][1:], masked["status"]) == (["Ask h[private]", "[private]"], "not_found")


def test_two_values_get_two_masks_and_one_value_one():
    masks = [
        masker().value({"phone": each})["phone"] for each in ("415-555-0132", "4155550132", "4155550133")
    ]
    assert masks[0] == masks[1] != masks[2]


PIECES = "my name is|Ada|born|May|3rd|1980|415|five|at|dot|com|@|Street|[name]|[|İ|٣|²|\0|,|.|-|rue|zip"


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=14), st.sampled_from(["", " "]), st.booleans())
def test_any_text_lines_up_with_its_masked_form(pieces, gap, growing):
    text = gap.join(pieces)
    context = Context(frozenset({"name", "email", "date_of_birth", "address", "phone"}), growing=growing)
    masked = masker().text(text, context)
    assert "[" in text or "[digits]" in masked or line_up(masked, text) is not None
