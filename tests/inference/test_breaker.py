import pytest

from inference.breaker import FAILURES_TO_OPEN, FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS, Breaker


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def opened(clock):
    breaker = Breaker(clock)
    # Requests that were under way together all fail, and must not lengthen the pause.
    for _ in range(10 * FAILURES_TO_OPEN):
        breaker.failed(began=0)
    return breaker


def test_only_failures_in_a_row_open_it(clock):
    breaker = Breaker(clock)
    for _ in range(3):
        breaker.succeeded()
        for _ in range(FAILURES_TO_OPEN - 1):
            breaker.failed(began=0)
    assert breaker.admits(1)
    breaker.failed(began=0)
    assert not breaker.admits(1)


def test_one_trial_goes_out_after_the_pause_and_its_success_closes_it(clock, opened):
    clock.now = FIRST_PAUSE_SECONDS
    assert [opened.admits(1), opened.admits(1)] == [True, False]
    opened.succeeded()
    assert [opened.admits(1), opened.admits(1)] == [True, True]


def test_failed_trials_double_the_pause_up_to_a_limit(clock, opened):
    trials = []
    for second in range(200):
        clock.now = second
        if opened.admits(1):
            trials.append(second)
            opened.failed(began=second)
    assert trials == [5, 15, 35, 75, 135, 195]


def test_a_cancelled_trial_does_not_jam_it(clock, opened):
    clock.now = FIRST_PAUSE_SECONDS
    assert opened.admits(3)
    clock.now += 3
    assert opened.admits(3)


def test_an_endpoint_cannot_ask_for_an_endless_pause(clock):
    breaker = Breaker(clock)
    breaker.failed(began=0, retry_after=1e9)
    clock.now = LONGEST_PAUSE_SECONDS
    assert breaker.admits(1)
