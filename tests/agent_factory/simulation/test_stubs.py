import pytest
from pydantic import TypeAdapter, ValidationError

from agent_factory.simulation.stubs import Stub, Stubs, Understudy
from agent_factory.tools import HangUp, Transfer


def understudy(**stubs):
    return Understudy(TypeAdapter(Stubs).validate_python(stubs))


def answer(stubs, tool="book", writes=True, **arguments):
    stub = stubs.stub_for(tool, arguments)
    return stub and stub.answer(tool, arguments, writes=writes)


def test_a_sequence_answers_in_order_and_its_last_repeats():
    stubs = understudy(book=[{"error": "busy"}, {"timeout": True}, {"result": None}])
    answers = [answer(stubs) for _ in range(4)]
    assert [(each.status, each.in_doubt) for each in answers] == [
        ("error", False),
        ("error", True),
        ("ok", False),
        ("ok", False),
    ]
    assert answers[0].result == {"success": False, "error": "busy"}


def test_each_condition_has_its_own_sequence_and_beats_the_fallback():
    stubs = understudy(
        book=[
            {"result": "other"},
            {"when": {"id": 7}, "result": "first"},
            {"when": {"who": {"name": "ada"}}, "result": "ada"},
            {"when": {"id": 7}, "result": "again"},
        ]
    )
    asked = [
        {"id": "7"},
        {"id": 8},
        {"who": {"name": " Ada", "age": 36}},
        {"id": 7.0},
        {"id": 7},
        {"id": [7]},
    ]
    assert [answer(stubs, **each).result for each in asked] == [
        "first",
        "other",
        "ada",
        "again",
        "again",
        "other",
    ]


def test_nothing_answers_where_no_stub_fits():
    stubs = understudy(book={"when": {"id": 7}, "result": 1})
    assert answer(stubs, id=8) is None
    assert answer(stubs, "cancel", id=7) is None


def test_a_result_can_repeat_the_arguments():
    stubs = understudy(book={"result": {"n": "{{n}}", "all": ["{{n}} at {{ time }}", "{{other}}"]}})
    assert answer(stubs, n=2, time="{{n}}").result == {"n": 2, "all": ["2 at {{n}}", "{{other}}"]}


def test_a_lookup_that_times_out_may_be_asked_again():
    assert not answer(understudy(book={"timeout": True}), writes=False).in_doubt


def test_only_a_success_ends_the_call():
    stubs = understudy(
        transfer_call=[{"result": {"success": False}}, {"result": "x", "status": "error"}, {"result": "x"}],
        finish={"result": "x", "ends": "hang_up"},
    )
    assert [type(answer(stubs, "transfer_call").effect) for _ in range(3)] == [
        type(None),
        type(None),
        Transfer,
    ]
    assert answer(stubs, "finish").effect == HangUp()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "exactly one of"),
        ({"result": 1, "error": "x"}, "exactly one of"),
        ({"timeout": False}, "exactly one of"),
        ({"error": "x", "status": "ok"}, "go only with `result`"),
        ({"result": "x" * 32_001}, "at most 32,000"),
    ],
)
def test_an_unclear_stub_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Stub(**fields)
