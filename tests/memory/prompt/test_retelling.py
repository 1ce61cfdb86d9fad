from random import Random

import pytest

from inference.tokens import prompt_tokens, text_of
from memory.fading.text import sentences
from memory.prompt import Policy, assemble
from memory.prompt.retelling import entries_of, originals_of, shortened
from memory.prompt.window import plain_window
from tests.support.long_calls import SYSTEM, WordEncoder, assistant, calling, chatter, result, user

SAID = [
    [assistant("Thanks. Do you have any allergies?"), user("Just kiwi.")],
    [user('Well, it has been a really long week. My "locker" code is 5520. The kids are <away> now.')],
    [user("Sorry, I misread it, the locker code is 7194.")],
    [calling("a", arguments='{"day": "' + "Thursday " * 30 + '"}'), result("a", "slot 9:00, " * 90)],
    [result("gone", "The locker is on floor 3. " * 20)],
    [user("  And so on and on and on, " * 40)],
]


def history(seed):
    chance = Random(seed)
    parts = [*SAID, *(chatter(3, each) for each in range(4))]
    chance.shuffle(parts)
    return [SYSTEM, *(message for part in parts for message in part), user("What is my locker code?")]


def test_every_excerpt_and_cut_is_worded_again_as_it_was_sent():
    forms = set()
    for seed in range(60):
        messages = history(seed)
        encoder = WordEncoder() if seed % 2 else None
        prompt = assemble(messages, Policy(max_tokens=120 + 9 * seed), encoder=encoder)
        short = shortened(prompt.record, originals_of(messages))

        lines = text_of(prompt.messages[1]).splitlines()[1:] if prompt.record.quoted else []
        for quoted, line in zip(prompt.record.quoted, lines, strict=True):
            again = short[quoted.position]
            assert line.endswith(f': "{again.message["content"]}"')
            assert (f', asked "{again.asked}": ' in line) if again.asked else ", asked " not in line
            forms |= {"asked"} if again.asked else set()
        assert all(short[cut.position].message in prompt.messages for cut in prompt.record.cuts)
        changed = [kept for kept in prompt.record.kept if kept.form != "full"]
        assert all(at in short for kept in changed for at in range(kept.first, kept.last + 1))
        forms |= {kept.form for kept in changed}
    assert forms == {"sentence", "gist", "cut", "asked"}


def test_sentences_keep_the_bounds_that_stored_records_count_by():
    text = "No, wait. I saw Dr. Lee on Monday. Was it at ten? " + "and then, " * 30
    assert [len(each) for each in sentences(text)] == [34, 14, 179, 119]


@pytest.mark.parametrize("room", [30, 100, 250])
def test_a_plain_window_is_the_longest_ending_that_fits(room):
    messages = [SYSTEM, *chatter(20), user("And now?")]

    system, *sent = [part.message for part in plain_window(entries_of(originals_of(messages)), room)]

    assert (system, sent) == (SYSTEM, messages[-len(sent) :])
    assert prompt_tokens(sent[:-1]) <= room < prompt_tokens(messages[-len(sent) - 1 : -1])
