"""The view of a call that needs no server."""

from uuid import uuid4

import pytest

from console.call.fields import fields_of
from console.call.margin import Margin
from console.call.recording import Recording, recording_of
from console.call.story import MOST_PARTS, ROWS_IN_A_PART, story_of
from reducer import events
from reducer.decisions import Decision
from reducer.fold import fold_all
from reducer.ledger import Distillation, Entry
from tests.support.calls import CLAIM, FAILURE, SUCCESS

CALL = uuid4()


def said(turn_id, text, role="agent", **fields):
    return events.Speech(role=role, text=text, turn_id=turn_id, **fields)


def booking(result):
    return (
        events.ToolCalled(tool_call_id="t", name="book_appointment", arguments={"day": "Thursday"}),
        events.ToolReturned(tool_call_id="t", result=result),
    )


def whispered(turn_id=None, **fields):
    decision = Decision(source="human", reason="human", subject="s", text="Slow down.", turn_id=turn_id)
    return events.WhisperIssued(whisper_id="w", decision=decision, **fields)


def told(*log, around=None):
    margin = Margin()
    margin.extend(log)
    return story_of(fold_all(log), margin, around)


def rows(story):
    return [row for part in story.parts.values() for row in part]


def anchors(story):
    return [row.anchor for row in rows(story)]


def test_a_state_alone_tells_its_story():
    story = story_of(fold_all([*booking(FAILURE), said("a", f"Thanks. {CLAIM} Anything else?")]))
    tool, turn = rows(story)
    assert turn.pieces == [("Thanks. ", None), (CLAIM, "bad"), (" Anything else?", None)]
    assert [(flag.turn, flag.tool, flag.is_provisional) for flag in tool.flags] == [
        ("turn-a", "tool-t", True)
    ]
    assert [(action.name, action.status.text) for action in story.actions] == [("Booking", "Failed")]


def test_speech_between_a_request_and_its_result_parts_them():
    request, result = booking(SUCCESS)
    assert anchors(told(request, said("a", "One moment."), result)) == ["request-t", "turn-a", "tool-t"]


def test_a_whisper_follows_a_turn_that_the_record_has_replaced():
    story = told(
        said("live", CLAIM),
        whispered(),
        said("first", CLAIM, position=0, on_record=True),
        said("second", "Thanks.", "caller", position=1, on_record=True),
    )
    assert anchors(story) == ["turn-first", "whisper-w", "turn-second"]
    assert story.citations.of_turn("live").anchor == "turn-first"


def test_a_whisper_follows_the_partial_speech_that_drew_it():
    log = (said(None, "You're booked", final=False), whispered("draft:agent"))
    assert [row.kind for row in rows(told(*log))] == ["turn", "whisper"]
    assert anchors(told(*log, said("a", CLAIM), said("b", "Bye."))) == ["turn-a", "whisper-w", "turn-b"]


def test_our_own_events_are_put_on_the_platforms_clock():
    story = told(
        events.CallStarted(at=1000, seen_at=5000),
        said("a", "Hello.", at=1065, seen_at=5066),
        whispered(seen_at=5070),
        events.LogGap(seen_at=8700),
    )
    assert [row.offset for row in rows(story)] == ["1:05", "1:10", "1:01:40"]


def test_an_import_without_times_has_no_offsets():
    story = told(events.CursorMoved(name="imported", value=True, seen_at=9), said("a", "Hello.", seen_at=9))
    assert [row.offset for row in rows(story)] == [None]


def test_a_fact_finds_its_turn_and_its_successor():
    def fact(number, day, **fields):
        return Entry(id=number, kind="fact", topic="day", value=day, quote=day, turn=number, **fields)

    entries = (fact(1, "Monday", turn_id="a"), fact(2, "Friday", turn_id="in-a-chat", supersedes=1))
    story = told(
        said("a", "Monday.", "caller"),
        said("b", "No, Friday.", "caller"),
        events.LedgerDistilled(distillation=Distillation(entries=entries)),
    )
    assert [(each.citation.anchor, each.successor) for each in story.facts] == [
        ("turn-a", entries[1]),
        ("turn-b", None),
    ]


@pytest.mark.parametrize(
    ("around", "before", "after"),
    [(None, 600, 0), ("turn-3", 0, 600), ("turn-500", 300, 300), ("turn-999", 600, 0), ("nothing", 600, 0)],
)
def test_a_long_call_is_shown_in_part(around, before, after):
    story = told(*(said(str(number), "Yes.", "caller") for number in range(1000)), around=around)
    assert (story.rows_before, len(rows(story)), story.rows_after) == (
        before,
        MOST_PARTS * ROWS_IN_A_PART,
        after,
    )


@pytest.mark.parametrize(
    ("value", "pairs"),
    [
        (None, []),
        (0, [("", "0")]),
        ("Booked.", [("", "Booked.")]),
        ("{not json", [("", "{not json")]),
        ('{"isOpen": false, "days": ["Mon", 2]}', [("Is open", "No"), ("Days", "Mon, 2")]),
        ('{"a": "\\ud800"}', [("A", "?")]),
        (
            {"free_slots": [{"at": "9:00"}], "note": None},
            [("Free slots › 1 › at", "9:00"), ("Note", "(empty)")],
        ),
    ],
)
def test_a_tools_data_is_put_in_words(value, pairs):
    assert fields_of(value).pairs == pairs


def test_a_tools_data_is_bounded():
    fields = fields_of({str(number): "x" * 1000 for number in range(1000)})
    assert (len(fields.pairs), fields.has_more, len(fields.json), fields.is_cut) == (8, True, 6000, True)


@pytest.mark.parametrize(
    "address",
    [
        "javascript:alert(1)",
        "//files.example/a.wav",
        "https://*.example/a.wav",
        "https://files.example; script-src *",
        "https://files.example,other.example/a.wav",
        "https://user@files.example/a.wav",
        "https://files.example\\@other.example/a.wav",
        "https://files.example/a.wav\n",
        "https://ſiles.example/a.wav",
    ],
)
def test_an_odd_address_is_not_played(address):
    assert recording_of(CALL, address) == Recording(None)


def test_a_recording_is_the_platforms_or_our_own():
    address = "https://Files.example:8443/a.wav?signature=a;b"
    assert recording_of(CALL, address) == Recording(address, "https://files.example:8443")
    ours = f"/v1/calls/{CALL}/recording"
    assert recording_of(CALL, f"https://sidecar.example{ours}") == Recording(f"/console/api{ours}")
