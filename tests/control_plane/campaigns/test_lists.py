import gzip
import json
from datetime import UTC, datetime

import pytest

from control_plane.campaigns.contacts import read_contacts
from control_plane.campaigns.plan import Plan
from control_plane.campaigns.sheets import MAX_ROWS, Unreadable, read_rows
from control_plane.limits import TooLarge

CONSENT = {"what": "Web form", "when": "2025-01-31T00:00:00Z"}
LIST = "phone,first_name\n(415) 555-0134,Zoë\n+1 212 555 0188,Ann\n"
PEOPLE = [("+14155550134", {"first_name": "Zoë"}), ("+12125550188", {"first_name": "Ann"})]
ENTRIES = [
    {"phone": 4155550134, "firstName": "Zoë"},
    {"to": "+12125550188", "variables": {"first_name": "Ann"}},
]


def read(content, date_order=None, number_column=None, **plan):
    content = content if isinstance(content, bytes) else content.encode()
    plan = Plan(**{"name": "List", "region": "US", "consent": CONSENT, **plan})
    return read_contacts(read_rows(content, number_column), plan, date_order)


def only(cells, **options):
    """The contact that one row gives, or why it gives none."""
    reading = read(json.dumps([{"phone": "+14155550134", **cells}]), **options)
    return reading.contacts[0] if reading.contacts else reading.problems[0].cause


@pytest.mark.parametrize(
    "content",
    [
        LIST,
        LIST.encode("utf-8-sig"),
        LIST.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        LIST.replace(",", ";").encode("cp1252"),
        "sep=;\n" + LIST.replace(",", ";"),
        "Phone,\nExported on Monday,\n,\n" + LIST + ",\n\n",
        LIST.replace("phone,first_name", " Phone Number , FIRST NAME "),
        LIST.replace("Zoë\n", "Zoë\nphone,first_name\n"),
        ",phone,first_name\n0,4155550134.0,Zoë\n1,12125550188.0,Ann",
        gzip.compress(LIST.encode(), mtime=0),
        json.dumps(ENTRIES),
        json.dumps({"contacts": ENTRIES}, indent=2).encode("utf-16"),
        "\n".join(map(json.dumps, ENTRIES)),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(content):
    reading = read(content)
    assert [(each.number, each.variables) for each in reading.contacts] == PEOPLE
    assert reading.problems == reading.duplicates == []


@pytest.mark.parametrize("content", ["4155550134\n212-555-0188\n", '["4155550134", 2125550188]'])
def test_bare_numbers_need_no_header(content):
    assert [each.number for each in read(content).contacts] == ["+14155550134", "+12125550188"]


@pytest.mark.parametrize(
    "written",
    [
        *("14155550134", "'+14155550134", '="+14155550134"', "1.4155550134E+10", "4155550134,00"),
        *("4,155,550,134", "415.555.0134", "\u202a+1 415\u2011555\u20110134\u202c", "tel:+14155550134"),
    ],
)
def test_a_number_that_a_spreadsheet_has_changed_is_restored(written):
    assert only({"phone": written}).number == "+14155550134"


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("1.41556E+10", "a spreadsheet has rounded"),
        ("4,15555E+09", "a spreadsheet has rounded"),
        ("442079460123", "if +442079460123 is meant"),
        ("555-0134", "not a valid phone number"),
        ("415-555-0134 x12", "extension"),
        ("415-555-0134, 212-555-0188", "not one phone number"),
        ("", "no phone number"),
        ("4" * 100_000, "too long"),
    ],
    ids=lambda text: text[:30],
)
def test_a_doubtful_number_is_not_guessed(written, cause):
    assert cause in only({"phone": written})


def test_the_region_comes_from_the_row_or_the_campaign():
    assert only({"phone": "2079460123"}, region="gb").number == "+442079460123"
    assert only({"phone": "2079460123", "country": "UK"}).number == "+442079460123"
    assert only({"phone": "442079460123"}, region="international").number == "+442079460123"
    assert "set a region" in only({"phone": "4155550134"}, region=None)


def test_each_bad_row_is_named_and_the_others_are_kept():
    reading = read(
        'phone,note\n4155550134,"two\nlines"\n12345,short\n4155550135,a,b\n4155550136,"open\n'
        "4155550137,fine\n+1 415 555 0134,again\n"
    )
    assert [each.number for each in reading.contacts] == ["+14155550134", "+14155550137"]
    assert [each.place.line for each in reading.problems] == [4, 5, 6]
    assert [(each.place.line, each.cause) for each in reading.duplicates] == [
        (8, "+14155550134 is also at line 2")
    ]


def test_a_damaged_json_entry_loses_no_other():
    reading = read(
        '[\n{"phone": "4155550134"},\n{"phone": oops},\n{"name": "x"},\n{"phone": "4155550135"}\n]'
    )
    assert len(reading.contacts) == 2
    assert [(each.place.line, each.place.entry) for each in reading.problems] == [(3, 2), (4, 3)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("phone,name\n", "no rows"),
        ("name,reach\nAnn,4155550134", "set number_column"),
        ("name,reach,kind\nAnn,4155550134,mobile\nBo,4155550135,home", "set number_column"),
        ("phone,Name,name\n4155550134,a,b", "two columns are named 'name'"),
        (b"PK\x03\x04", "save the sheet as CSV"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(content, cause):
    with pytest.raises(Unreadable, match=cause):
        read(content)


def test_the_column_of_numbers_can_be_named():
    [contact] = read("phone,Reach at\n2125550188,4155550134", number_column="Reach at").contacts
    assert (contact.number, contact.variables) == ("+14155550134", {"phone": "2125550188"})


def test_limits():
    with pytest.raises(TooLarge, match="50,000 rows"):
        read("phone\n" + "1\n" * (MAX_ROWS + 1))
    with pytest.raises(TooLarge, match="60 columns"):
        read("phone," + ",".join(f"c{number}" for number in range(60)))
    assert "longer than 1,000" in only({"note": "x" * 1001})


def test_a_card_number_is_masked():
    assert "4111 1111 1111 1111" not in only({"note": "card 4111 1111 1111 1111"}).variables["note"]


def test_a_contact_needs_a_consent_with_its_date():
    assert "give consent and consent_at" in only({}, consent=None)
    assert "give consent_at" in only({"consent": "Signed form"}, consent=None)
    contact = only({"consent": {"what": "Signed form", "when": "2025-03-04"}}, consent=None)
    assert (contact.consent.what, contact.consent.when.month, contact.variables) == ("Signed form", 3, {})
    assert only({}).consent.what == "Web form"


@pytest.mark.parametrize(
    "cells",
    [{"consent": "No"}, {"consent": False}, {"consent": "Form, withdrawn in May"}, {"Do Not Call": "x"}],
)
def test_a_refusal_in_any_row_outweighs_the_lists_consent(cells):
    assert "not to be called" in only(cells)
    reading = read(json.dumps([{"phone": "4155550134"}, {"phone": "+14155550134", **cells}]))
    assert (reading.contacts, len(reading.problems)) == ([], 2)


@pytest.mark.parametrize(
    "written", ["2025-03-14", "3/14/2025", "14/03/25", "14.03.2025", "14-Mar-25", "March 14, 2025", "45730"]
)
def test_dates_as_people_write_them(written):
    assert only({"consent_at": written}).consent.when == datetime(2025, 3, 14, tzinfo=UTC)


def test_a_doubtful_date_is_not_guessed():
    assert "set date_order" in only({"consent_at": "3/4/2025"})
    when = only({"consent_at": "3/4/2025 2:05 PM"}, date_order="dmy").consent.when
    assert when == datetime(2025, 4, 3, 14, 5, tzinfo=UTC)
    assert "and today" in only({"consent_at": "2999-01-01"})
    assert "cannot read the date" in only({"consent_at": "last spring"})


def test_a_contact_has_every_zone_of_its_number_unless_the_row_gives_one():
    assert only({}).time_zones == ("America/Los_Angeles",)
    assert {"America/Adak", "America/Anchorage"} == set(only({"phone": "9075550134"}).time_zones)
    assert only({"Time Zone": "america/new york"}).time_zones == ("America/New_York",)
    assert "such as America/Chicago" in only({"time_zone": "EST"})
    narrow = {"start": "09:00", "end": "09:30"}
    assert "give a time_zone" in only({"phone": "9075550134"}, calling_hours=narrow)
