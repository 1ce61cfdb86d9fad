from uuid import uuid4

from control_plane.work.broker import Unsent


def test_a_backlog_of_wake_ups_holds_no_repeats_and_delays_no_other_kind():
    unsent, calls, trial = Unsent(), [uuid4() for _ in range(3)], uuid4()
    for call in calls * 2:
        unsent.add("grade", call)
    unsent.add("trial", trial)
    unsent.close()

    assert list(iter(unsent.take, None)) == [
        ("grade", calls[0]),
        ("trial", trial),
        ("grade", calls[1]),
        ("grade", calls[2]),
    ]
