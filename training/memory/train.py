"""Learn the detector and the ranking weights of fading memory.

    python -m training.memory.train CALLS.jsonl.gz [MORE.jsonl.gz ...]

The calls supply ordinary talk, and the facts come from sentences/. The detector is first fitted on two thirds
of both. Its thresholds and the rankers are fitted on the other third, so that they see the mistakes that it
makes on new speech. Then the detector is fitted again on everything.
"""

import argparse
import random
import re
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from inference.embeddings import Encoder, load_encoder
from memory.fading import Index, Turn, detector, rank
from memory.fading.ranking import SIGNALS
from memory.fading.space import PROBES
from memory.fading.text import sentences
from memory.fading.weights import PATH, Floats, Weights
from training.memory.corpus import Remembering, Template, lot, read_calls, small_talk, templates

# The share of ordinary sentences that each head may take for its kind.
FALSE_ALARMS = {"critical": 0.005, "fact": 0.02, "correction": 0.003}
SAYINGS = 16
EPISODES = 900
OPENERS = {
    "en": "Oh and |Um, |By the way, |Just so you know, |Also, |yeah so uh |Look, |One more thing, |Well, ",
    "es": "Ah, y |Mire, |Por cierto, |Oiga, ",
    "it": "Ah, e |Senta, |A proposito, |Ecco, ",
    "fr": "Ah, et |Écoutez, |Au fait, |Alors, ",
    "de": "Ach ja, |Übrigens, |Also, |Hören Sie, ",
}

CLOSERS = {
    "en": ", is that okay?|, does that matter?|, can you note that?|, you know?"
    "|, so what do you suggest?|, thanks.",
    "es": ", ¿vale?|, ¿hay problema?|, gracias.",
    "it": ", va bene?|, è un problema?|, grazie.",
    "fr": ", d'accord ?|, c'est gênant ?|, merci.",
    "de": ", geht das?|, ist das ein Problem?|, danke.",
}

Talk = list[tuple[str, str]]


@dataclass(frozen=True)
class Example:
    text: str
    labels: frozenset[str]
    language: str
    is_trial: bool


def is_trial(text: str) -> bool:
    return lot(text) < 33


def as_heard(text: str, language: str, chance: random.Random, run_on: str = "") -> str:
    """With what speech and its recognition do to a sentence. Both classes get the same treatment."""
    if chance.random() < 0.2:
        text = chance.choice(OPENERS[language].split("|")) + (
            text if text[:2] in "I I'" else text[0].lower() + text[1:]
        )
    if chance.random() < 0.15 and text.endswith("."):
        text = text[:-1] + chance.choice(CLOSERS[language].split("|"))
    if run_on and chance.random() < 0.2:
        first, second = (run_on, text) if chance.random() < 0.7 else (text, run_on)
        text = f"{first.rstrip('.!?')} {second}"
    if chance.random() < 0.1:
        text = re.sub(r"[.,!?¿¡]", "", text.lower())
    return text


def examples(written: list[Template], talk: Talk, chance: random.Random) -> list[Example]:
    heard = [(each, text) for role, text in talk if role == "user" for each in sentences(text)]
    short = [each for each, _ in heard if len(each) < 100] or [""]
    found = [
        Example(
            as_heard(each, "en", chance) if chance.random() < 0.3 else each, frozenset(), "en", is_trial(text)
        )
        for each, text in heard
    ]
    for (role, question), (_, answer) in pairwise(talk):
        if role == "assistant" and question.endswith("?") and answer.count(" ") < 8 and "?" not in answer:
            found.append(Example(f"{sentences(question)[-1]} {answer}", frozenset(), "en", is_trial(answer)))
    for template in written:
        labels = template.labels - {"chatter"}
        patterns = [(template.sentence, labels), (template.correction, labels | {"correction"})]
        for pattern, kinds in patterns if "statement" not in labels else []:
            for _ in range((SAYINGS if kinds else 2 * SAYINGS) if pattern else 0):
                run_on = chance.choice(short) if template.language == "en" else ""
                text = as_heard(template.say(pattern, chance), template.language, chance, run_on)
                kinds |= {"fact"} if kinds else set()
                found.append(Example(text, kinds, template.language, is_trial(template.sentence)))
    return found


def hashed(texts: list[str]) -> csr_matrix:
    rows = [detector.features(text) for text in texts]
    ends = np.cumsum([0, *(len(buckets) for buckets, _ in rows)])
    values, buckets = (np.concatenate([row[part] for row in rows]) for part in (1, 0))
    matrix = csr_matrix((values, buckets, ends), (len(rows), detector.BUCKETS))
    matrix.sum_duplicates()
    return matrix


def fit(inputs: csr_matrix | Floats, labels: np.ndarray, strength: float) -> tuple[Floats, Floats]:
    """A logistic regression for each column of `labels`."""
    models = [
        LogisticRegression(C=strength, class_weight={0: 1, 1: 3}, max_iter=400).fit(inputs, column)
        for column in labels.T.astype(int)
    ]
    return np.array([m.coef_[0] for m in models], np.float32).T, np.array(
        [m.intercept_[0] for m in models], np.float32
    )


def thresholds(logits: Floats, labels: np.ndarray) -> Floats:
    is_ordinary = ~labels.any(axis=1)
    shares = [FALSE_ALARMS[head] for head in detector.HEADS]
    return np.array(
        [np.quantile(logits[is_ordinary, at], 1 - share) for at, share in enumerate(shares)], np.float32
    )


def train_detector(found: list[Example], encoder: Encoder) -> tuple[Weights, Weights]:
    """One that has not seen the trial third, and one that has seen everything."""
    words = hashed([each.text for each in found])
    vectors = np.array([encoder.encode(each.text) for each in found])
    labels = np.array([[head in each.labels for head in detector.HEADS] for each in found])
    trial = np.array([each.is_trial for each in found])
    unranked = np.zeros(len(SIGNALS), np.float32)

    def fitted(rows: np.ndarray) -> Weights:
        lexical, bias = fit(words[rows], labels[rows], 20)
        dense, dense_bias = fit(vectors[rows], labels[rows], 3)
        blend = np.array([[0.5] * len(bias), 0.5 * dense_bias], np.float32)
        return Weights(lexical, bias, 0.5 * dense, blend, encoder.encode(PROBES[0]), unranked, unranked)

    first = fitted(~trial)
    by_words = words[trial] @ first.lexical + first.lexical_bias
    by_both = first.blend[0] * by_words + vectors[trial] @ first.dense + first.blend[1]
    lexical_bar, blended_bar = thresholds(by_words, labels[trial]), thresholds(by_both, labels[trial])
    languages = np.array([each.language for each in found])[trial]
    report("words", by_words > lexical_bar, labels[trial], languages)
    report("words and meaning", by_both > blended_bar, labels[trial], languages)

    def centred(weights: Weights) -> Weights:
        blend = np.array([weights.blend[0], weights.blend[1] + weights.blend[0] * lexical_bar - blended_bar])
        return replace(weights, lexical_bias=weights.lexical_bias - lexical_bar, blend=blend)

    return centred(first), centred(fitted(np.ones_like(trial)))


def report(title: str, said_yes: np.ndarray, labels: np.ndarray, languages: np.ndarray) -> None:
    print(f"Detector by {title}, on templates that it has not seen: recall (false alarms)")
    for language in sorted(set(languages)):
        own = languages == language
        ordinary = own & ~labels.any(axis=1)
        cells = [
            f"{head} {said_yes[own & labels[:, at], at].mean():.0%} ({said_yes[ordinary, at].mean():.1%})"
            for at, head in enumerate(detector.HEADS)
        ]
        print(f"  {language}  " + "  ".join(cells))


def episode(
    written: list[Template], talk: Talk, chance: random.Random
) -> tuple[list[tuple[str, str]], set[str]]:
    """A call that ends in a question, and the turns that answer it.

    Two in three ask for one of several planted facts. The rest go back to some ordinary turn by a few of its
    words, and more often to a recent one. In both, the subject sometimes comes up again on the way.
    """
    start = chance.randrange(max(1, len(talk) - 300))
    call = talk[start : start + chance.choice((80, 160, 300))]
    if chance.random() < 1 / 3:
        long_ones = [text for _, text in call if len(text) > 40 and len(sentences(text)) == 1] or [call[0][1]]
        target = long_ones[int(len(long_ones) * chance.random() ** 0.5)]
        topic = " ".join(sorted(re.findall(r"\w+", target), key=len)[-chance.randint(1, 3) :])
        if chance.random() < 0.3:
            call.append(("assistant", f"You did mention {topic.split()[-1]}."))
        frame = chance.choice(("What was that about {}?", "Can we go back to {}?", "Remind me, {}?"))
        return [*call, ("assistant", "Okay."), ("user", frame.format(topic))], {target}
    facts = chance.sample([each for each in written if each.question], 3)
    answers: set[str] = set()
    for template in facts:
        place = chance.randrange(len(call))
        answers = {text := as_heard(template.say(template.sentence, chance), template.language, chance)}
        call.insert(place, ("assistant" if "statement" in template.labels else "user", text))
        if template.correction and chance.random() < 0.4:
            answers.add(correction := template.say(template.correction, chance))
            call.insert(chance.randint(place + 1, len(call)), ("user", correction))
        elif chance.random() < 0.3:
            topic = max(re.findall(r"\w+", text), key=len)
            call.insert(chance.randint(place + 1, len(call)), ("assistant", f"You did mention {topic}."))
    return [*call, ("assistant", "Okay."), ("user", facts[-1].question)], answers


def train_ranker(
    written: list[Template], talk: Talk, weights: Weights, encoder: Encoder | None, episodes: int
) -> Floats:
    chance = random.Random(2)
    signals, labels = [], []
    for _ in range(episodes):
        call, answers = episode(written, talk, chance)
        index = Index(weights)
        numbers = np.cumsum([role == "user" for role, _ in call]).tolist()
        speakers = ["caller" if role == "user" else "agent" for role, _ in call]
        index.replace_from(0, map(Turn, speakers, numbers, [text for _, text in call]))
        ranking = rank(index, encoder)
        earlier = ranking.positions < len(call) - 2
        signals.append(ranking.signals[earlier])
        labels.append(np.array([text in answers for _, text in call])[ranking.positions[earlier]])
    model = LogisticRegression(C=3, fit_intercept=False, solver="newton-cholesky")
    found = model.fit(np.concatenate(signals).astype(float), np.concatenate(labels)).coef_[0]
    print("Ranker:", ", ".join(f"{name} {weight:.2f}" for name, weight in zip(SIGNALS, found, strict=True)))
    return found.astype(np.float32)


def train(talk: Talk, encoder: Encoder, episodes: int = EPISODES) -> Weights:
    written = list(templates())
    first, final = train_detector(examples(written, talk, random.Random(1)), encoder)
    unseen = (
        [each for each in written if is_trial(each.sentence)],
        [each for each in talk if is_trial(each[1])],
    )
    return replace(
        final,
        rank_by_words=train_ranker(*unseen, first, None, episodes),
        rank_by_meaning=train_ranker(*unseen, first, encoder, episodes),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("calls", nargs="+", type=Path)
    parser.add_argument("--model", help="the embedding model: a name on huggingface.co, or a folder")
    parser.add_argument("--out", type=Path, default=PATH)
    arguments = parser.parse_args()
    talk = small_talk([call for path in arguments.calls for call in read_calls(path)])
    train(talk, Remembering(load_encoder(arguments.model))).save(arguments.out)


if __name__ == "__main__":
    main()
