import csv
import io

import pytest

from adapters.files import grouping, read_calls
from reducer.events import LogGap

ROWS = [
    ["call_id", "role", "text", "tool_name", "tool_arguments", "tool_result"],
    ["c", "user", 'Friday; "early",\nplease', "", "", ""],
    ["c", "tool", "", "book", '{"day": 5}', "full"],
    ["c", "assistant", "You're booked.", "", "", ""],
]
STORY = [
    (0, "caller", 'Friday; "early",\nplease'),
    (1, "book", {"day": 5}),
    (1, "book returned", "full"),
    (2, "agent", "You're booked."),
]
HEADER = "call_id,role,text\n"


def table(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


SHEETS = {
    "commas": table(ROWS),
    "semicolons": "sep=;\n" + table(ROWS, ";"),
    "tabs": table(ROWS, "\t"),
    "titles": table([["[Confidential] Calls, week 41"], [], *ROWS]),
    "other headers": table([[" Call Ref", "SPEAKER", "Message", "Tool", "Args", "Result"], *ROWS[1:]]),
    "blank rows": table([ROWS[0], [], ROWS[1], [""] * 6, ["# note"], *ROWS[2:]]),
    "repeated header": table([*ROWS[:2], ROWS[0], *ROWS[2:]]),
    "merged cells": table([*ROWS[:2], *(["", *row[1:]] for row in ROWS[2:])]),
    "nulls": table([[cell or ("NULL" if at > 2 else "") for at, cell in enumerate(row)] for row in ROWS]),
    "columns reversed": table([row[::-1] for row in ROWS]),
    "row numbers": table([[number or "id", *row] for number, row in enumerate(ROWS)]),
}


@pytest.mark.parametrize("sheet", SHEETS)
def test_sheets_as_people_save_them(read, sheet):
    reading = read(SHEETS[sheet])
    assert (reading.ids, reading.story) == (["c"], STORY)


@pytest.mark.parametrize(
    "text",
    [
        "role,text,tool_name,arguments\nassistant,,book,{}\ntool,full,book,\n",
        "role,text,name\ntool_call,{},book\ntool_result,full,book\n",
        'role,content,tool_calls,tool_call_id\nassistant,,"[{""id"":""t"",""name"":""book"",""args"":{}}]",\n'
        "tool,full,,t\n",
    ],
)
def test_a_call_and_its_result_on_separate_rows(read, text):
    reading = read(text)
    assert reading.story == [(0, "book", {}), (1, "book returned", "full")]
    assert reading.call.sight.tool_results


def test_a_speakers_name_is_not_a_tool(read):
    assert read("role,name,text\nassistant,Robin,Hello\n").story == [(0, "agent", "Hello")]


@pytest.mark.parametrize(
    ("text", "sees_tools"),
    [
        ("role,text\nassistant,Booked\n", False),
        ("role,text,result\nassistant,Booked,sale\n", False),
        ("role,text,tool_name\nassistant,,book\nassistant,Booked,\n", False),
        ("role,text,tool_name\nassistant,Booked,\n", True),
        ("role,text\ntool,full\nassistant,Booked\n", True),
    ],
)
def test_whether_a_table_shows_tool_results(read, text, sees_tools):
    assert read(text).call.sight.tool_results is sees_tools


@pytest.mark.parametrize(
    ("header", "start", "end", "expected"),
    [
        ("start_ms;end_ms", "1.500", "2750 ms", (1.5, 2.75)),
        ("Start (s);End (s)", "1,5", "2.75", (1.5, 2.75)),
        ("start;end", "0:01.5", "1:00:02", (1.5, 3602)),
        ("start;end", "1970-01-02T01:00:00+01:00", "02.01.1970 00:00:05", (86400, 86405)),
        ("start;end", "1791291600", "1791291601500", (1791291600, 1791291601.5)),
    ],
)
def test_times(read, header, start, end, expected):
    turn = read(f"role;text;{header}\nuser;Hi;{start};{end}\n").call.events[0]
    assert (turn.at, turn.ended_at) == expected


@pytest.mark.parametrize("time", ["1500", "10/06/2026 13:00:01"])
def test_a_time_in_doubt_is_reported_once_and_not_guessed(read, time):
    reading = read("role,text,start,end\n" + f"user,Hi,{time},{time}\n" * 2)
    assert reading.problem[0] == 2 and f"cannot read the time '{time}'" in reading.problem[1]
    assert [event.at for event in reading.calls[0].events] == [None] * 3


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("b,robot,Hi", "unknown role 'robot'"),
        ("b,user,Hi, there", "more cells than the header"),
        ('b,user,"Hi', "a quote is not closed"),
        ("b,user," + "x" * 1_000_000, "longer than 1,000,000"),
    ],
    ids=range(4),
)
def test_one_bad_row_loses_no_other(read, bad, cause):
    reading = read(f'{HEADER}a,user,Hi\nb,user,Hi\n{bad}\nb,agent,Booked\nc,user,"Hi"\n')
    assert reading.ids == ["a", "b", "c"]
    assert reading.problem[0] == 4 and cause in reading.problem[1]
    assert [LogGap() in call.events for call in reading.calls] == [False, True, False]
    assert reading.calls[1].events[-2].position == 2


def test_a_bad_row_in_every_call_is_not_a_reason_to_give_up(read):
    reading = read(HEADER + "".join(f"{id},robot,Hi\n{id},user,Hi\n" for id in range(1500)))
    assert (len(reading.calls), len(reading.problems)) == (1500, 1500)


@pytest.mark.parametrize(("column", "value"), [("turn", "{}"), ("timestamp", "2026-10-06 13:00:0{}")])
def test_rows_sorted_newest_first_are_refused(read, column, value):
    def sheet(order):
        return f"role,text,{column}\n" + "".join(f"user,Hi,{value.format(turn)}\n" for turn in order)

    assert "sort them oldest first" in read(sheet([4, 3, 2, 1])).problem[1]
    assert len(read(sheet([1, 3, 2, 4])).story) == 4


def test_row_ids_are_not_taken_for_calls(read):
    reading = read("id,role,text\n1,user,Hi\n2,agent,Hello\n3,user,Bye\n")
    assert reading.calls == [] and '"call_id"' in reading.problem[1]


def test_mixed_calls_are_gathered_within_a_window(read, monkeypatch):
    text = f"{HEADER}a,user,1\nb,user,2\nb,user,3\nb,user,4\na,user,5\n"
    assert [[turn.text for turn in call.events[:-1]] for call in read(text).calls] == [
        list("15"),
        list("234"),
    ]
    monkeypatch.setattr(grouping, "MAX_HELD_ROWS", 3)
    assert read(text).problem == (6, "this row is too far from the rest of its call; sort the file by call")


def test_calls_come_out_before_the_file_ends(monkeypatch):
    monkeypatch.setattr(grouping, "MAX_HELD_ROWS", 100)
    stream = io.BytesIO((HEADER + "".join(f"{row // 10},user,Hello\n" for row in range(100_000))).encode())
    assert len(next(read_calls(stream, "f")).events) == 11
    assert stream.tell() < 500_000
