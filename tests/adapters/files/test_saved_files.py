"""Files as people save them, damaged files, and the limits."""

import codecs
import gzip
import io
import json
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.files import FileCall, Problem, read_calls
from adapters.files.results import MAX_MESSAGES, MAX_RECORD_CHARACTERS

WORDS = "José’s booked – 20 €"
RECORDS = [{"id": id, "messages": [{"role": "assistant", "content": WORDS}]} for id in "abc"]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
LAYOUTS = {
    "lines": "\n".join(LINES) + "\n",
    "blank lines": "\n\n" + "\n \n".join(LINES),
    "run together": "".join(LINES),
    "list": json.dumps(RECORDS, ensure_ascii=False),
    "indented list": json.dumps(RECORDS, indent="\t", ensure_ascii=False),
    "indented records": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "page": json.dumps({"total": 3, "data": RECORDS, "next": None}, indent=1),
    "table": "call_id,role,text\n" + "".join(f"{id},assistant,{WORDS}\n" for id in "abc"),
}
SAVES = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "joined gzip": lambda text: gzip.compress(text.encode()[:50]) + gzip.compress(text.encode()[50:]),
}


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_saved_any_way(read, layout, save):
    reading = read(SAVES[save](LAYOUTS[layout]))
    assert reading.problems == []
    assert [(call.id, call.events[0].text) for call in reading.calls] == [(id, WORDS) for id in "abc"]


def test_a_stream_that_gives_a_byte_at_a_time():
    class Trickle(io.BytesIO):
        def read(self, size=-1):
            return super().read(1)

    assert [call.id for call in read_calls(Trickle(SAVES["gzip"](LAYOUTS["lines"])), "f")] == list("abc")


def test_json_that_looks_like_a_header_is_json(read):
    text = '{\n"required":\n  ["to",\n  "from", "body"],\n' + LINES[0][1:]
    assert read(text).call.id == "a"


def test_nul_and_lone_surrogates_lose_nothing_else(read):
    assert read(r'[{"role": "user", "content": "a\u0000b\ud800c"}]').story == [(0, "caller", "ab\ufffdc")]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (LINES[1][:30], "invalid JSON"),
        (LINES[1][:-2], "cut short"),
        ('{"id": "b", "messages": [', "cut short"),
        ("{'id': 'b'}", "double quotes"),
        ("Traceback (most recent call last):", "invalid JSON"),
        ("42", "expected a JSON object"),
        ("[]", "holds no calls"),
        ('{"id": "b"}', "not a call"),
        ('{"id": "b", "messages": "hello"}', "not a call"),
        ('{"id": "' + "b" * 300 + '", "messages": []}', "longer than 256"),
        ('{"a":' * 70 + "1" + "}" * 70, "nested more than 64"),
        ('{"a":' * 100_000, "nested more than 64"),
        (json.dumps({"messages": [{"role": "user", "content": [""] * 20_001}]}), "more than 20,000 parts"),
        ("[" * 100_000, "nested more than 64"),
        ('{"a": ' + "1" * 10_000 + "}", "too many digits"),
        (json.dumps({"messages": [{"role": "user"}] * (MAX_MESSAGES + 1)}), "more than 20,000 messages"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_one_bad_line_loses_no_other(read, bad, cause, place):
    lines = [LINES[0], LINES[2]]
    lines.insert(place, bad)
    reading = read("\n".join(lines))
    assert reading.ids == ["a", "c"]
    assert reading.problem[0] == place + 1
    assert cause in reading.problem[1]


@pytest.mark.parametrize("layout", ["indented list", "indented records", "page"])
def test_one_bad_record_of_an_indented_file_loses_no_other(read, layout):
    text = LAYOUTS[layout].replace('"b",', '"b"')
    reading = read(text)
    assert reading.ids == ["a", "c"]
    assert reading.problem[0] == text[: text.index('"b"')].count("\n") + 2


def test_a_file_cut_short_gives_the_calls_before_the_cut(read):
    reading = read(LAYOUTS["list"][:-20])
    assert reading.ids == ["a", "b"] and len(reading.problems) == 1
    reading = read(gzip.compress(LAYOUTS["lines"].encode())[:-6])
    assert reading.ids == list("abc") and "cut short" in reading.problem[1]


def _tar():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo("calls.jsonl"))
    return archive.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no calls"),
        (b"call_id,role,text\n", "holds no calls"),
        (b"Dear all,\nthe calls are attached.", "neither JSON nor a table"),
        (b"PK\x03\x04....", "save the sheet as CSV"),
        (b"\x1f\x8bnot gzip at all", "damaged"),
        (_tar(), "tar archive"),
    ],
    ids=range(6),
)
def test_other_files_are_named_for_what_they_are(read, content, cause):
    reading = read(content)
    assert reading.calls == [] and cause in reading.problem[1]


def test_a_giant_line_is_passed_over(read):
    reading = read(f'{{"id": "{"x" * MAX_RECORD_CHARACTERS}"}}\n{LINES[1]}')
    assert (reading.ids, reading.problem) == (["b"], (1, "the record is longer than 16,000,000 characters"))


@pytest.mark.parametrize("filler", [b"\0", b"\n", b"x"])
def test_a_gzip_bomb_is_refused_near_its_start(filler):
    stream = io.BytesIO(gzip.compress(LINES[0].encode() + b"\n") + gzip.compress(filler * 10**7) * 1000)
    first, *_, last = read_calls(stream, "bomb")
    assert first.id == "a" and "grows more than 500 times" in last.cause
    assert stream.tell() < 200_000


def test_the_caller_may_limit_the_unpacked_size(read):
    packed = gzip.compress(LAYOUTS["lines"].encode() * 10)
    assert read(packed, max_bytes=1000).problem == (
        None,
        "the file holds more than 1,000 bytes once unpacked",
    )
    assert len(read(packed, max_bytes=10_000).calls) == 30


def test_endless_nonsense_is_given_up_on(read):
    reading = read("{}\n" * 50_000)
    assert len(reading.problems) == 1001 and "gave up" in reading.problems[-1][1]


@pytest.mark.parametrize(
    "content",
    ['{"a":[\n' * 300 + "1," * 1_000_000, "role,text\n" + 'x","\n' * 300_000],
    ids=["json", "table"],
)
def test_records_that_never_end_are_not_read_again_and_again(read, content):
    problems = read(content).problems
    assert len(problems) < 30 and "run on without an end" in problems[-1][1]


@pytest.mark.parametrize(
    ("start", "record"),
    [("", LINES[0] + "\n"), ("[", LINES[0] + ","), ('{"data": [', LINES[0] + ",")],
    ids=["lines", "list", "page"],
)
def test_calls_come_out_long_before_the_file_ends(start, record):
    stream = io.BytesIO((start + record * 100_000).encode())
    assert next(read_calls(stream, "f")).id == "a"
    assert stream.tell() < 1_500_000


KEYS = st.sampled_from(
    """id messages role content type tool_calls function name arguments tool_call_id call_id output text
    start_ms end_ms data input response choices message artifact orgId error status result""".split()  # noqa: SIM905
)
LEAVES = st.sampled_from([None, True, -1, 1e308, 10**30, "", "user", "assistant", "tool", "tool_use", "{"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner))
MESSAGES = st.builds(dict, st.dictionaries(KEYS, VALUES), role=st.sampled_from(["user", "assistant", "tool"]))


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(VALUES | st.lists(MESSAGES, max_size=3))
@pytest.mark.slow
def test_no_value_breaks_the_reader_or_the_next_line(read, value):
    assert read(f"{LINES[0]}\n{json.dumps(value)}\n{LINES[2]}").ids.count("c") == 1


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sampled_from(sorted(LAYOUTS)), st.integers(0, 400), st.integers(0, 20), st.binary(max_size=6))
def test_no_damage_breaks_the_reader(layout, start, lost, added):
    sound = LAYOUTS[layout].encode()
    items = list(read_calls(io.BytesIO(sound[:start] + added + sound[start + lost :]), "f"))
    assert items and all(isinstance(item, FileCall | Problem) for item in items)
