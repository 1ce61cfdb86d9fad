import random

import pytest

from memory.fading import detector
from tests.support.long_calls import WordEncoder, chatter
from training.memory.corpus import is_held_out_call, small_talk, templates


def test_every_template_expands_and_every_language_has_every_label():
    written, chance = list(templates()), random.Random(0)

    for template in written:
        for pattern in (template.sentence, template.correction) * 5:
            assert not set("{|}") & set(said := template.say(pattern, chance)) and " @" not in f" {said}"
    for language in ("en", "es", "it", "fr", "de"):
        labels = {label for each in written if each.language == language for label in each.labels}
        assert labels >= {*detector.HEADS, "chatter"}


def test_nothing_planted_or_held_out_is_trained_on():
    def call(call_id, *texts):
        messages = [{"role": "user", "content": text} for text in texts]
        return {
            "id": call_id,
            "source": "sgd",
            "messages": messages,
            "labels": {"probes": [{"planted_at": 0}]},
        }

    held, free = (
        next(str(number) for number in range(99) if is_held_out_call(call(str(number))) == wanted)
        for wanted in (True, False)
    )

    assert small_talk([call(held, "a", "shared"), call(free, "fact", "shared", "own")]) == [("user", "own")]


@pytest.mark.slow
def test_training_learns_a_detector():
    from training.memory.train import train

    talk = [(message["role"], message["content"]) for message in chatter(600)]

    weights = train(talk, WordEncoder(), episodes=20)

    critical, ordinary = (
        detector.logits(text, weights)[0] for text in ("I am on insulin.", "The show was fun.")
    )
    assert critical > 0 > ordinary
