"""The training sentences, and the calls whose small talk they are told from.

A file in sentences/ holds one language. `@name a|b` defines a list, `[label]` opens a section, and a line is
`sentence => question => correction`, of which the last two are optional. `{a|b}` and `@name` stand for any
one of their choices. The sentences were written and labelled by a language model.
"""

import gzip
import hashlib
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from inference.embeddings import Encoder

FOLDER = Path(__file__).with_name("sentences")

_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"@(\w+)")


@dataclass(frozen=True)
class Template:
    language: str
    labels: frozenset[str]
    sentence: str
    question: str
    correction: str
    lists: dict[str, list[str]]

    def say(self, pattern: str, chance: random.Random) -> str:
        text = _CHOICE.sub(lambda match: chance.choice(match[1].split("|")), pattern)
        text = _SLOT.sub(lambda match: chance.choice(self.lists.get(match[1], [match[0]])), text)
        return text[:1].upper() + text[1:]


class Remembering:
    """An encoder that embeds each text once."""

    def __init__(self, encoder: Encoder) -> None:
        self.encode = cache(encoder.encode)


def templates() -> Iterator[Template]:
    for path in sorted(FOLDER.glob("*.txt")):
        lists: dict[str, list[str]] = {}
        labels: frozenset[str] | None = None
        for line in path.read_text(encoding="utf-8").splitlines():
            if not line or line.startswith("#"):
                continue
            if line.startswith("["):
                labels = frozenset(line.strip("[]").split())
            elif labels is None:
                name, choices = line[1:].split(" ", 1)
                lists[name] = choices.split("|")
            else:
                sentence, question, correction = [*line.split(" => "), "", ""][:3]
                yield Template(path.stem, labels, sentence, question, correction, lists)


def read_calls(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def lot(text: str) -> int:
    """A number below 100 that depends on the text alone."""
    return hashlib.sha256(text.encode()).digest()[0] % 100


def is_held_out_fact(probe: dict[str, Any]) -> bool:
    """No planted fact is trained on. These were also unread while the sentences and the code were written."""
    return lot(probe["question"]) < 60


def is_held_out_call(call: dict[str, Any]) -> bool:
    return "probes" in call["labels"] and lot(call["id"]) < 25


def planted(call: dict[str, Any]) -> set[int]:
    """The positions of the messages that hold a planted fact or its correction."""
    probes = call["labels"].get("probes", [])
    return {probe[name] for probe in probes for name in ("planted_at", "corrected_at") if name in probe}


def small_talk(calls: list[dict[str, Any]]) -> list[tuple[str, str]]:
    """`(role, text)` in order, once each, without planted turns or anything said in a held-out call."""
    seen = {message["content"] for call in calls if is_held_out_call(call) for message in call["messages"]}
    found = []
    for call in calls:
        # Its callers give their names and account numbers, which are facts to keep.
        if call["source"] == "tau-bench":
            continue
        skipped = planted(call)
        for position, message in enumerate(call["messages"]):
            text = message.get("content")
            if message["role"] != "tool" and text and text not in seen and position not in skipped:
                seen.add(text)
                found.append((message["role"], text))
    return found
