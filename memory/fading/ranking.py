"""Scoring every sentence of a call against the newest question, afresh for each request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from inference.embeddings import Encoder
from memory.fading import index as layout
from memory.fading.index import Index, hashed_terms
from memory.fading.space import Space, space_of
from memory.fading.text import words
from memory.fading.weights import Floats
from memory.policy import PinnedKind
from reducer.prompts import Matching, Reason

SIGNALS = (
    "likeness",
    "strong_likeness",
    "shared_words",
    "strong_shared_words",
    "critical",
    "fact",
    "rarity",
    "mentions",
    "age",
    "is_caller",
    "is_question",
    "has_number",
    "constant",
)
SAFETY = "medical_or_safety"
RELEVANT = 0.3

# Not learned: a missed correction is worse than a missed fact, and may share no word with the question.
_CORRECTION_BONUS = 1.5
_LIKE_AN_EXAMPLE = 0.5
_LONGEST_QUESTION = 400
_FEWEST_WORDS_ALONE = 4
_MOST_USES_OF_A_RARE_TERM = 6

Integers = NDArray[np.intp]


@dataclass(frozen=True)
class Ranking:
    """Arrays have a row for each sentence of the index. `vectors` is zero where there is no embedding."""

    index: Index
    matching: Matching
    positions: Integers
    signals: Floats
    scores: Floats
    relevance: Floats
    tokens: Floats
    critical: Floats
    fact: Floats
    correction: Floats
    pinned: dict[int, str]
    space: Space | None
    vectors: Floats
    # The rare terms of sentence `n` run from `rare_starts[n]` up to `rare_starts[n + 1]`.
    rare_starts: list[int]
    rare: list[int]

    def rare_terms(self, row: int) -> set[int]:
        return set(self.rare[self.rare_starts[row] : self.rare_starts[row + 1]])

    def reason(self, row: int) -> Reason:
        if self.correction[row] > 0:
            return "correction"
        if self.relevance[row] > RELEVANT:
            return "relevant"
        is_mentioned = self.signals[row, SIGNALS.index("mentions")] > 0
        return "mentioned" if is_mentioned and self.fact[row] < 0 else "important"


def rank(
    index: Index,
    encoder: Encoder | None = None,
    kinds: Sequence[PinnedKind] = (),
    patience: float | None = None,
) -> Ranking:
    sentences = index.sentences
    count = len(sentences)
    traits = _table([each.traits for each in sentences], layout.TRAITS)
    positions = np.repeat(np.arange(len(index.turns)), np.diff(index.starts))
    newest, question = _question(index)

    matching: Matching = "lexical"
    space = None if encoder is None else space_of(encoder, index.weights)
    logits = traits[:, :3].copy()
    vectors, likeness = np.zeros((count, 0), np.float32), np.zeros(count, np.float32)
    is_embedded = np.zeros(count, np.bool_)
    if space is not None:
        # The current exchange is sent as it is, so no request waits for its embeddings.
        end = index.starts[max(newest - 1, 0)]
        is_whole = index.embed(index.waiting(space.encoder, end), space.encoder, patience)
        matching = "semantic" if is_whole else "partial"
        vectors, is_embedded = _embedded(index, space, end, logits)
        likeness = space.likeness(vectors, index.vector_of_question(question, space)) * is_embedded
    critical = np.where(traits[:, layout.MATCHES_PATTERN] > 0, np.maximum(logits[:, 0], 0.5), logits[:, 0])

    term_counts = traits[:, layout.TERMS].astype(np.intp)
    terms = np.frombuffer(b"".join([each.terms for each in sentences]), np.uint32)
    owners = np.repeat(np.arange(count), term_counts)
    shared, rarity, mentions, term_is_rare = _word_signals(terms, owners, positions, question)
    numbers = np.array([turn.number for turn in index.turns])
    columns = [
        likeness,
        np.maximum(likeness - 0.35, 0),
        shared,
        np.maximum(shared - 0.35, 0),
        np.clip(critical, -3, 4),
        np.clip(logits[:, 1], -7, 4),
        rarity,
        mentions,
        np.log1p(numbers[-1] - numbers[positions]),
        traits[:, layout.IS_CALLER],
        traits[:, layout.IS_QUESTION],
        traits[:, layout.HAS_NUMBER],
        np.ones(count),
    ]
    signals = np.array(columns, np.float32).T
    scores = np.where(
        is_embedded,
        np.einsum("sk,k->s", signals, index.weights.rank_by_meaning),
        np.einsum("sk,k->s", signals, index.weights.rank_by_words),
    )
    scores += _CORRECTION_BONUS * np.clip(logits[:, 2] + 1, 0, 1)
    pinned = dict.fromkeys(np.flatnonzero(critical > 0).tolist(), SAFETY)
    for kind in kinds:
        for row in _of_kind(kind, index, space, vectors, terms, owners):
            pinned.setdefault(row, kind.name)
            critical[row] = max(critical[row], 2.0)
    return Ranking(
        index=index,
        matching=matching,
        positions=positions,
        signals=signals,
        scores=scores,
        relevance=(likeness + shared).astype(np.float32),
        tokens=traits[:, layout.TOKENS],
        critical=critical,
        fact=logits[:, 1],
        correction=logits[:, 2],
        pinned=pinned,
        space=space,
        vectors=vectors,
        rare_starts=[0, *np.bincount(owners[term_is_rare], minlength=count).cumsum().tolist()],
        rare=terms[term_is_rare].tolist(),
    )


def _table(rows: list[bytes], width: int) -> Floats:
    return np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), width)


def _question(index: Index) -> tuple[int, str]:
    """The newest caller turn and its place. "Yes, please" is about whatever the agent just said."""
    turns = index.turns
    newest = next((at for at in reversed(range(len(turns))) if turns[at].speaker == "caller"), len(turns) - 1)
    text = turns[newest].text[-_LONGEST_QUESTION:]
    if newest and len(text.split()) < _FEWEST_WORDS_ALONE and "?" not in text:
        text = f"{turns[newest - 1].text[-_LONGEST_QUESTION:]} {text}"
    return newest, text


def _embedded(index: Index, space: Space, end: int, logits: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The vectors of the first `end` sentences, and which have one. Their rows of `logits` are improved."""
    meanings = [each.meaning for each in index.sentences[:end]]
    found = {row: each for row, each in enumerate(meanings) if each is not None and each.space is space}
    rows = np.fromiter(found, np.intp, len(found))
    traits = _table([each.traits for each in found.values()], 4)
    logits[rows] = traits[:, 1:]
    packed = np.zeros((len(logits), space.size), np.int8)
    packed[rows] = np.frombuffer(b"".join([each.vector for each in found.values()]), np.int8).reshape(
        -1, space.size
    )
    scales = np.zeros(len(logits), np.float32)
    scales[rows] = traits[:, 0]
    vectors = packed.astype(np.float32)
    vectors *= scales[:, None]
    return vectors, scales > 0


def _word_signals(
    terms: NDArray[np.uint32], owners: Integers, positions: Integers, question: str
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_]]:
    """Overlap with the question, rarity and later mentions of each sentence, and which terms are rare.

    A term weighs by how rare it is in this call, so no language needs a list of common words.
    """
    count = len(positions)
    # One sort groups the uses of each term, in the order in which they were spoken.
    keyed = np.sort(terms.astype(np.int64) << 31 | np.arange(len(terms)))
    order, grouped = keyed & (2**31 - 1), keyed >> 31
    ends = np.flatnonzero(np.diff(grouped, append=-1))
    uses = np.diff(ends, prepend=-1)
    spoken_by = owners[order]
    weights = np.log((count + 20) / (uses + 1)) / np.log(count + 20)
    is_asked = (grouped[ends] == np.array(hashed_terms(words(question)), np.int64)[:, None]).any(axis=0)
    asked = weights**3 * is_asked
    shared = np.bincount(spoken_by, np.repeat(asked, uses), count) / (0.5 + 0.5 * asked.sum())

    rarity = np.minimum(np.bincount(spoken_by, np.repeat(uses <= 2, uses), count), 4) / 4
    is_rare = np.repeat(uses <= _MOST_USES_OF_A_RARE_TERM + count // 200, uses)
    last_use = np.repeat(positions[spoken_by[ends - (is_asked & (uses > 1))]], uses)
    # Neither the question nor the agent's echo in its very next turn is a later mention.
    is_mentioned = np.repeat(uses <= 3, uses) & (last_use > positions[spoken_by] + 2)
    mentions = np.minimum(np.bincount(spoken_by, is_mentioned, count), 1.0)
    term_is_rare = np.empty(len(terms), np.bool_)
    term_is_rare[order] = is_rare
    return shared, rarity, mentions, term_is_rare


def _of_kind(
    kind: PinnedKind,
    index: Index,
    space: Space | None,
    vectors: Floats,
    terms: NDArray[np.uint32],
    owners: Integers,
) -> list[int]:
    """The caller's sentences that hold one of the kind's phrases, or are like one of its examples."""
    rows = [row for row, each in enumerate(index.sentences) if each.speaker == "caller"]
    found: set[int] = set()
    if kind.phrases:
        pattern = _any_of(kind.phrases)
        found.update(row for row in rows if pattern.search(index.sentences[row].text))
    for example in kind.examples:
        if space is not None:
            is_like = space.likeness(vectors, space.example(example)) > _LIKE_AN_EXAMPLE
            found.update(np.flatnonzero(is_like).tolist())
        else:
            wanted = np.array(hashed_terms(words(example)), np.uint32)
            shared = np.bincount(owners[np.isin(terms, wanted)])
            found.update(np.flatnonzero(2 * shared > len(wanted)).tolist())
    return [row for row in rows if row in found]


@lru_cache(maxsize=256)
def _any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, phrases))})", re.IGNORECASE)
