import pytest

from agent_factory.tools.knowledge import LONGEST_PASSAGE, MOST_PASSAGES, Index

TEXT = """# Parking
There is a free garage behind the building.

Bicycles go in the rack by the door.

# Prices
A dental cleaning costs $90. Whitening costs $300.
Q: Do you take insurance?
We accept Delta and Cigna.

La clínica está cerrada los sábados.
"""


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Where can I park?", "garage"),
        ("bicycle", "rack"),
        ("How much is a cleaning?", "$90"),
        ("insurances accepted", "Cigna"),
        ("¿Abren el sabado?", "cerrada"),
    ],
)
def test_the_passage_that_answers_comes_first(question, expected):
    assert expected in Index(TEXT).search(question)[0]


@pytest.mark.parametrize("question", ["Do you have wifi?", "what is it", "?", "emergency dental surgery"])
def test_no_answer(question):
    assert Index(TEXT).search(question) == []


def test_answers_are_bounded_whatever_the_text():
    passages = Index("fees and more words " * 5000).search("fees")
    assert len(passages) == MOST_PASSAGES
    assert max(map(len, passages)) <= LONGEST_PASSAGE
    assert Index("... ---").search("fees") == []
