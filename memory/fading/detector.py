"""Telling from its words whether a sentence is a medical or safety fact, a lasting fact, or a correction."""

import re
from itertools import pairwise
from zlib import crc32

import numpy as np

from memory.fading.text import words
from memory.fading.vocabulary import word_class
from memory.fading.weights import Floats, Weights

HEADS = ("critical", "fact", "correction")
BUCKETS = 1 << 16

_FIRST_PERSON = "i my me we our mi mis soy tengo tomo ho sono mio mia prendo j je mon ma ich mein meine"
_SELF = frozenset(_FIRST_PERSON.split())
_TELLING = frozenset({"allergy", "drug", "condition", "aid"})
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]")


def features(sentence: str) -> tuple[list[int], list[float]]:
    """Hashed words, pairs of words, runs of four letters and word classes, with their values."""
    spoken = words(sentence)
    classes = [word_class(word) for word in spoken]
    general = ["^", *(kind or word for word, kind in zip(spoken, classes, strict=True)), "$"]
    whole = [*spoken, *(f"{first} {second}" for first, second in pairwise(general))]
    letters = [
        f"~{word}~"[at : at + 4] + "#" for word in spoken if len(word) > 4 for at in range(len(word) - 1)
    ]
    # These are not thinned out by the length of the sentence.
    present = sorted({kind for kind in classes if kind})
    voice = "I" if _SELF.intersection(spoken) else "?" if "?" in spoken[-1:] else "-"
    marks = [
        f"@{voice}",
        f"@names{min(len(_NAME.findall(sentence)), 3)}",
        f"@length{min(len(spoken) // 4, 7)}",
    ]
    marks += [f"@{kind}{suffix}" for kind in present for suffix in ("", voice)]
    scale = (len(spoken) + 2) ** -0.5
    return (
        [crc32(name.encode(errors="replace")) % BUCKETS for name in (*whole, *letters, *marks)],
        [scale] * len(whole) + [0.5 * scale] * len(letters) + [0.4] * len(marks),
    )


def logits(sentence: str, weights: Weights) -> Floats:
    buckets, values = features(sentence)
    found: Floats = np.einsum("f,fh->h", np.array(values, np.float32), weights.lexical[buckets])
    return found + weights.lexical_bias


def matches_pattern(spoken: list[str]) -> bool:
    """An allergy, drug, condition, aid or reaction to an allergen, stated of the caller or their family."""
    classes = set(map(word_class, spoken))
    is_personal = "kin" in classes or not _SELF.isdisjoint(spoken)
    if is_personal:
        return not _TELLING.isdisjoint(classes) or {"allergen", "reaction"} <= classes
    return "allergy" in classes and "?" not in spoken
