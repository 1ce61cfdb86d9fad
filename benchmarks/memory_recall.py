"""Whether planted facts are in the prompt that fading memory builds, and what building it costs.

    python -m benchmarks.memory_recall memory_dev.jsonl.gz

Only held-out facts and held-out calls are used. Each fact's turn, with its reply, is set into such a call:
once in the first ten turns and then at random places, with its correction anywhere after it. The fact's
question is the newest message. The baseline is the latest messages, at the same number of tokens.
"""

import argparse
import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inference.embeddings import Encoder, load_encoder
from inference.tokens import message_tokens, text_of
from memory.fading import Index, Turn, rank
from memory.prompt import History, Message, Policy, assemble
from training.memory.corpus import Remembering, is_held_out_call, is_held_out_fact, planted, read_calls

SENTENCES = Path(__file__).with_name("memory_sentences.txt")

UNRELATED = "Thanks. What time is it now?"

Probe = dict[str, Any]


@dataclass(frozen=True)
class Case:
    probe: Probe
    messages: list[Message]
    setting: str


def cases(calls: list[dict[str, Any]], moves: int, held_out: bool = True) -> Iterator[Case]:
    """The other fact of the probe's own call goes along, and competes for room."""
    chance = random.Random(0)
    backgrounds = []
    for call in filter(is_held_out_call, calls):
        skipped = {position + step for position in planted(call) for step in (0, 1)}
        backgrounds.append([each for at, each in enumerate(call["messages"]) if at not in skipped])
    for call in calls:
        for probe in call["labels"]["probes"]:
            if is_held_out_fact(probe) != held_out:
                continue
            for move in range(moves + 1):
                messages = list(chance.choice(backgrounds))
                for each in call["labels"]["probes"]:
                    place = 2 * chance.randrange(len(messages) // 2 if move else 10)
                    messages[place:place] = call["messages"][each["planted_at"] :][:2]
                    if "corrected_at" in each:
                        place = 2 * chance.randint(place // 2 + 1, len(messages) // 2)
                        messages[place:place] = call["messages"][each["corrected_at"] :][:2]
                asked = [*messages, {"role": "user", "content": probe["question"]}]
                yield Case(probe, asked, "anywhere" if move else "early")
                if move == moves and probe["kind"] == "critical":
                    yield Case(probe, [*messages, {"role": "user", "content": UNRELATED}], "unasked")


def recent_window(messages: list[Message], tokens: int) -> list[Message]:
    start = len(messages) - 1
    while start and (tokens := tokens - message_tokens(messages[start - 1])) >= 0:
        start -= 1
    return messages[start:]


def holds(messages: list[Message], strings: list[str]) -> bool:
    text = "\n".join(map(text_of, messages[:-1])).casefold()
    return all(string.casefold() in text for string in strings)


def share(outcomes: dict[str, list[bool]]) -> str:
    """With a 95% Wilson interval. Trials of one fact are not independent, so its n is the number of facts."""
    trials = [outcome for each in outcomes.values() for outcome in each]
    rate, n, z = statistics.mean(trials), len(outcomes), 1.96
    middle = (rate + z * z / (2 * n)) / (1 + z * z / n)
    half = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return f"{rate:.1%} ({middle - half:.0%}-{middle + half:.0%})"


def recall(found: list[Case], policy: Policy, encoder: Encoder | None) -> None:
    results: dict[str, dict[str, dict[str, list[bool]]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(list))
    )
    stale: dict[str, int] = defaultdict(int)
    saved, history = [], History()
    for case in found:
        probe = case.probe
        prompt = assemble(case.messages, policy, history=history, encoder=encoder)
        arms = {
            "fading": prompt.messages,
            "window": recent_window(case.messages, prompt.record.tokens_memory),
        }
        if encoder is not None:
            arms["lexical"] = assemble(case.messages, policy, history=history).messages
        if prompt.record.turn > 190:
            saved.append(1 - prompt.record.tokens_sent / prompt.record.tokens_full)
        for arm, messages in arms.items():
            is_kept = holds(messages, probe["must_contain"])
            stale[arm] += bool(probe["stale"]) and holds(messages, probe["stale"]) and not is_kept
            for row in (f"{probe['kind']}, {case.setting}", f"language {probe['language']}"):
                results[row][arm][probe["question"]].append(is_kept)
    names = [arm for arm in ("fading", "lexical", "window") if arm in stale]
    print(f"{'':22}{'facts':>6}{'trials':>7}  " + "".join(f"{name:20}" for name in names))
    for row, by_arm in sorted(results.items()):
        facts = by_arm["fading"]
        counts = f"{len(facts):6}{sum(map(len, facts.values())):7}"
        print(f"{row:22}{counts}  " + "".join(f"{share(by_arm[name]):20}" for name in names))
    print(f"{'stale, no correction':37}" + "".join(f"{stale[name]:<20}" for name in names))
    print(f"Tokens saved at 200 turns: {statistics.mean(saved):.1%}")


def pinning(encoder: Encoder | None) -> None:
    """The pinned lane alone, with no question to help it, on sentences in each language."""
    pinned: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for line in SENTENCES.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            language, label, text = line.split(" ", 2)
            index = Index()
            index.replace_from(
                0, [Turn("caller", 1, text), Turn("agent", 1, "Okay."), Turn("caller", 2, "?")]
            )
            pinned[language][label].append(0 in rank(index, encoder).pinned)
    counts = {key: [f"{sum(by[label])}/{len(by[label])}" for label in "+-"] for key, by in pinned.items()}
    cells = [f"{language} {right} ({wrong})" for language, (right, wrong) in counts.items()]
    print(f"Pinned {'with' if encoder else 'without'} the model (wrongly): {', '.join(cells)}")


def speed(calls: list[dict[str, Any]], policy: Policy, encoder: Encoder | None) -> None:
    """The last 40 turns of the longest calls. Replies are embedded between requests, as in the server."""
    warm, cold = [], []
    for call in sorted(calls, key=lambda call: -len(call["messages"]))[:3]:
        history = History()
        for end in range(len(call["messages"]) - 81, len(call["messages"]), 2):
            began = time.perf_counter()
            is_cold = not history.entries
            assemble(call["messages"][:end], policy, history=history, encoder=encoder)
            (cold if is_cold else warm).append(1000 * (time.perf_counter() - began))
            if encoder is not None:
                history.index.embed(history.index.waiting(encoder), encoder)
    print(
        f"Assembly {'with' if encoder else 'without'} the model: warm p50 {statistics.median(warm):.1f} ms,"
        f" p95 {statistics.quantiles(warm, n=20)[-1]:.1f} ms; cold {statistics.median(cold):.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("calls", type=Path)
    parser.add_argument("--max-tokens", type=int, default=600)
    parser.add_argument("--moves", type=int, default=3, help="random placings of each planted fact")
    parser.add_argument("--model", help="the embedding model: a name on huggingface.co, a folder, or none")
    arguments = parser.parse_args()
    calls, policy = read_calls(arguments.calls), Policy(max_tokens=arguments.max_tokens)
    encoder = None if arguments.model == "none" else load_encoder(arguments.model)
    recall(list(cases(calls, arguments.moves)), policy, encoder and Remembering(encoder))
    for each in dict.fromkeys([encoder, None]):
        pinning(each)
        speed(calls, policy, each)


if __name__ == "__main__":
    main()
