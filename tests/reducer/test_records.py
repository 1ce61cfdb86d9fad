from msgspec.structs import replace

from reducer.records import read_once
from tests.reducer.truth.scripted import caller


def test_a_record_is_read_once_and_stays_equal_to_one_that_was_not_read():
    reads = []

    @read_once
    def length(turn):
        reads.append(turn.text)
        return len(turn.text)

    turn, twin = caller("Yes."), caller("Yes.")
    assert (length(turn), length(turn), reads) == (4, 4, ["Yes."])
    assert turn == twin
    assert (length(twin), length(replace(turn, text="No."))) == (4, 3)
    assert reads == ["Yes.", "Yes.", "No."]
