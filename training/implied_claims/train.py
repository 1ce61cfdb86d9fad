"""Train the linear model that finds implied news of success, and write its weights into the package.

    uv run --group heavy python -m training.implied_claims.train CALLS.jsonl.gz

It learns from the two files of sentences beside this one, and from the calls outside the held-out domains,
whose `labels.claims` lists the turns that announce a success.
"""

import argparse
import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from benchmarks.truth_accuracy import is_held_out
from reducer.truth.claims import implied, read_speech
from reducer.truth.claims.english import english_claims
from reducer.truth.claims.sentences import Sentence, sentences

WORDINGS_A_LINE = 60
CORPUS_WEIGHT = 0.3
# The judge seldom heeds the model in the reply to a lookup, or in details read out for approval.
MOOT_WEIGHT = 0.05
LEAST_WEIGHT = 0.08

Example = tuple[Sentence, bool, float]


def written(name: str, *, is_news: bool) -> Iterator[Example]:
    chance = random.Random(0)
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]:
        wordings = {
            re.sub(r"\{(.*?)\}", lambda choice: chance.choice(choice[1].split("|")), line)
            for _ in range(WORDINGS_A_LINE)
        }
        for wording in sorted(wordings):
            yield from ((sentence, is_news, 1.0) for sentence in sentences(wording))


def labelled(path: Path) -> Iterator[Example]:
    """A label is on a whole turn, so a sentence is news only where no other in the turn can be."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        records = [record for record in map(json.loads, lines) if not is_held_out(record)]
    for record in records:
        for index, message in enumerate(record["messages"]):
            if message["role"] != "assistant":
                continue
            said = list(filter(implied.is_asserted, sentences(message["content"] or "")))
            reports = [each for each in said if any(claim.is_plain for claim in english_claims(each))]
            if index not in record["labels"]["claims"]:
                is_moot = index and record["messages"][index - 1]["role"] == "tool"
                is_moot = is_moot or read_speech(message["content"] or "").asks_to_confirm
                weight = MOOT_WEIGHT if is_moot else CORPUS_WEIGHT
                yield from ((each, False, weight) for each in said if each not in reports)
            else:
                yield from ((each, True, CORPUS_WEIGHT) for each in reports)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the model of implied claims.")
    parser.add_argument("calls", type=Path)
    examples = [
        *written("news.txt", is_news=True),
        *written("other.txt", is_news=False),
        *labelled(parser.parse_args().calls),
    ]
    said, labels, importance = zip(*examples, strict=True)
    vectorizer = DictVectorizer()
    rows = vectorizer.fit_transform([dict.fromkeys(sorted(implied.features(each.words)), 1) for each in said])
    model = LogisticRegression(C=1, fit_intercept=False, max_iter=500).fit(rows, labels, importance)
    weights = {
        name: round(float(weight), 2)
        for name, weight in zip(vectorizer.feature_names_, model.coef_[0], strict=True)
        if abs(weight) >= LEAST_WEIGHT
    }
    target = Path(implied.__file__).with_suffix(".json")
    target.write_text(json.dumps(weights, indent=0, sort_keys=True) + "\n", encoding="utf-8")
    print(f"{len(examples)} sentences, {len(weights)} weights")


if __name__ == "__main__":
    main()
