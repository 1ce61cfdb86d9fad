import pytest

from reducer.cues import new_keys, unanswered
from reducer.events import OracleRan, Speech, ToolCalled, ToolReturned
from reducer.fold import fold
from reducer.oracle import OracleRun
from reducer.state import CallState


def live(text, **fields):
    return Speech(role="caller", text=text, **fields)


def listed(text, position):
    return live(text, turn_id=f"h{position}", position=position, on_record=True)


def runs(events):
    """How often an oracle that answers at once would run."""
    state = CallState()
    for event in events:
        state = fold(state, event)
        if unanswered(state):
            run = OracleRun(through_seq=state.seq, verdict="quiet", cues=new_keys(state))
            state = fold(state, OracleRan(run=run))
    return state.oracle.runs


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (
            [
                live("Hel", final=False),
                live("Hel", final=False, turn_id="a"),
                Speech(role="agent", text="Hi"),
            ],
            0,
        ),
        ([live("Hel", final=False, turn_id="a"), live("Hi"), live("Hello", turn_id="a")], 2),
        ([live("Hello", turn_id="a"), live("Hello there", turn_id="a", revision=1)], 1),
        ([live("Book Friday"), listed("Book Friday.", 0)], 1),
        ([listed("Book Friday.", 0), live("book friday")], 1),
        ([live("three"), listed("3", 0)], 1),
        ([live("Book it"), live("for Friday"), listed("Book it for Friday", 0)], 2),
        ([live("Book it"), listed("Book it", 0), live("for Friday"), listed("Book it for Friday", 0)], 2),
        ([live("Yes"), listed("Yes", 0), live("Yes"), listed("Yes", 1)], 2),
        ([live("Hello"), listed("Hello", 0), listed("Are you there?", 1)], 2),
        ([ToolCalled(tool_call_id="t", name="book")], 0),
        ([ToolReturned(tool_call_id="t", result="ok", on_record=listed) for listed in (False, True)], 1),
    ],
)
def test_each_finished_turn_or_result_is_one_cue(events, expected):
    assert runs(events) == expected


@pytest.mark.parametrize("words", ["Yes", "Line {}"])
@pytest.mark.parametrize("agent_turns", [0, 1, 2, 3])
@pytest.mark.parametrize("order", [1, -1], ids=["live first", "history first"])
def test_a_copy_is_no_cue_when_its_original_leaves_the_window(words, agent_turns, order):
    events = []
    for number in range(80):
        events += [live(words.format(number)), listed(words.format(number), number)][::order]
        events += [Speech(role="agent", text="Go on.")] * agent_turns
    assert runs(events) == 80
