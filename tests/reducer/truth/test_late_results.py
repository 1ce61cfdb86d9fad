import pytest

from tests.reducer.test_reflexes import REQUEST, play
from tests.support.calls import CLAIM, FAILURE, SUCCESS, agent_says, called, caller, returned

FAILED = [called("a"), returned(FAILURE, "a")]
RETRY = agent_says("That didn't go through. Let me try again.")


def corrections(*steps):
    return play(*steps).reasons.count("unbacked_claim")


@pytest.mark.parametrize(
    "before",
    [
        [*FAILED, RETRY, agent_says(CLAIM)],
        [RETRY, 2, *FAILED, agent_says(CLAIM)],
        [*FAILED, agent_says(f"I tried it again. {CLAIM}")],
    ],
)
def test_a_retry_that_the_agent_spoke_of_is_waited_for(before):
    assert corrections(REQUEST, *before, 2, called("b"), returned(SUCCESS, "b"), 5) == 0
    assert corrections(REQUEST, *before, 5) == 1


def test_a_plain_lie_is_corrected_at_once():
    assert corrections(REQUEST, agent_says("One moment."), *FAILED, agent_says(CLAIM)) == 1
    assert corrections(REQUEST, *FAILED, RETRY, called("b"), returned(FAILURE, "b"), agent_says(CLAIM)) == 1


def test_a_late_result_backs_what_it_would_have_backed_in_time():
    asked, said = caller("Tell the nurse I'm running late."), agent_says("I've sent her a message.")
    note = [called(name="add_note"), returned({"ok": True})]
    assert corrections(asked, *note, said, 5) == corrections(asked, said, 2, *note, 5) == 0
    assert corrections(asked, said, 5) == 1
