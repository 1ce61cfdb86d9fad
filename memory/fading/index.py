"""A call's sentences, each analysed once. They are packed into bytes, which are small and quick to join."""

import time
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple
from zlib import crc32

import numpy as np

from inference.embeddings import Encoder, Vector
from inference.tokens import count_tokens
from memory.fading import detector
from memory.fading.space import Space, space_of
from memory.fading.text import pieces, quotable, sentences, terms, words
from memory.fading.weights import Weights, shipped

Speaker = Literal["caller", "agent", "tool"]

# The layout of `Sentence.traits`, which begins with the detector's three logits.
TOKENS, IS_CALLER, IS_QUESTION, HAS_NUMBER, MATCHES_PATTERN, TERMS = range(3, 9)
TRAITS = 9
# Only the caller's words are put to the detector.
NEVER = -8.0
# Of a longer turn, only the two ends are indexed.
LONGEST_TURN = 16_000

_LONGEST_SHORT_ANSWER = 8
_LONGEST_QUESTION = 120


class Turn(NamedTuple):
    speaker: Speaker
    number: int
    text: str
    tool: str = ""


class Meaning(NamedTuple):
    """`vector` is in signed bytes. `traits` holds its scale, then the detector's three logits."""

    space: Space
    vector: bytes
    traits: bytes


@dataclass(slots=True, eq=False)
class Sentence:
    """`text` is what is analysed, and `shown` is what is quoted.

    They differ for a short answer, which is indexed a second time with the question that gives it sense.
    """

    text: str
    shown: str
    speaker: Speaker
    terms: bytes
    traits: bytes
    promise: float
    meaning: Meaning | None = None

    def has_meaning_in(self, space: Space) -> bool:
        return self.meaning is not None and self.meaning.space is space


class Index:
    def __init__(self, weights: Weights | None = None) -> None:
        self.turns: list[Turn] = []
        self.sentences: list[Sentence] = []
        # Turn `n` holds the sentences from `starts[n]` up to `starts[n + 1]`.
        self.starts = [0]
        self._weights = weights
        self._asked: tuple[Space, str, Vector] | None = None
        self._tokens: dict[str, int] = {}

    @property
    def weights(self) -> Weights:
        return self._weights or shipped()

    def replace_from(self, position: int, turns: Iterable[Turn]) -> None:
        """A turn that only moved, as when a platform drops the oldest, is not analysed again."""
        known = {self._key(at): self.sentences_of(at) for at in range(position, len(self.turns))}
        if known:
            self._tokens.clear()
        del self.turns[position:], self.sentences[self.starts[position] :], self.starts[position + 1 :]
        for turn in turns:
            self.turns.append(turn)
            key = self._key(len(self.turns) - 1)
            self.sentences += known.get(key) or self._analyse(*key)
            self.starts.append(len(self.sentences))

    def sentences_of(self, position: int) -> list[Sentence]:
        return self.sentences[self.starts[position] : self.starts[position + 1]]

    def tokens_in(self, text: str) -> int:
        """For the labels and gists of this call, which every request weighs again."""
        if text not in self._tokens:
            self._tokens[text] = count_tokens(text)
        return self._tokens[text]

    def question_before(self, position: int) -> str:
        """The agent's question, if the turn is a short answer to one."""
        turn = self.turns[position]
        if turn.speaker != "caller" or turn.text.count(" ") >= _LONGEST_SHORT_ANSWER or not position:
            return ""
        before = self.turns[position - 1]
        is_answer = before.speaker == "agent" and before.text.rstrip().endswith("?") and "?" not in turn.text
        question = last_question(before.text) if is_answer else ""
        return question if len(question) <= _LONGEST_QUESTION else ""

    def waiting(self, encoder: Encoder, end: int | None = None) -> list[Sentence]:
        """The sentences that are yet to be embedded, the likeliest facts first. Tool output never is."""
        space = space_of(encoder, self.weights)
        found = [
            each
            for each in self.sentences[:end]
            if (each.meaning is None or each.meaning.space is not space) and each.speaker != "tool"
        ]
        return sorted(found, key=lambda sentence: -sentence.promise)

    def embed(self, waiting: Sequence[Sentence], encoder: Encoder, patience: float | None = None) -> bool:
        """Whether all were done in `patience` seconds. Safe beside a thread that is using the index."""
        space = space_of(encoder, self.weights)
        deadline = None if patience is None else time.monotonic() + patience
        for sentence in waiting:
            if not sentence.has_meaning_in(space):
                if deadline is not None and time.monotonic() >= deadline:
                    return False
                sentence.meaning = self._meaning(sentence, space)
        return True

    def vector_of_question(self, question: str, space: Space) -> Vector:
        """Each step of a tool exchange asks for the same one."""
        if self._asked is None or self._asked[:2] != (space, question):
            self._asked = space, question, space.encoder.encode(question)
        return self._asked[2]

    def _key(self, position: int) -> tuple[Speaker, str, str]:
        turn = self.turns[position]
        return turn.speaker, turn.text, turn.tool or self.question_before(position)

    def _analyse(self, speaker: Speaker, text: str, context: str) -> list[Sentence]:
        parts = parts_of(text, is_tool=speaker == "tool")
        if speaker == "tool":
            return [self._sentence(f"{context[:64]} {part}", part, speaker) for part in parts]
        found = [self._sentence(part, part, speaker) for part in parts]
        if context and len(parts) == 1:
            found.append(self._sentence(f"{context} {parts[0]}", parts[0], speaker))
        return found

    def _sentence(self, text: str, shown: str, speaker: Speaker) -> Sentence:
        spoken = words(text)
        shown = quotable(shown)
        is_caller = speaker == "caller"
        logits = detector.logits(text, self.weights).tolist() if is_caller else [NEVER] * 3
        hashed = hashed_terms(spoken)
        has_number = any(not word.isalpha() and word != "?" for word in spoken)
        traits = [
            *logits,
            count_tokens(shown),
            is_caller,
            "?" in spoken[-1:],
            has_number,
            is_caller and detector.matches_pattern(spoken),
            len(hashed),
        ]
        promise = max(logits) + has_number
        return Sentence(text, shown, speaker, hashed.tobytes(), array("f", traits).tobytes(), promise)

    def _meaning(self, sentence: Sentence, space: Space) -> Meaning:
        vector = space.encoder.encode(sentence.text)
        logits = np.frombuffer(sentence.traits, np.float32, 3)
        if space.is_native and sentence.speaker == "caller":
            weights = self.weights
            logits = (
                weights.blend[0] * logits + np.einsum("d,dh->h", vector, weights.dense) + weights.blend[1]
            )
        scale = max(float(np.abs(vector).max()), 1e-9) / 127
        packed = np.rint(vector / scale).astype(np.int8).tobytes()
        return Meaning(space, packed, array("f", [scale, *logits]).tobytes())


def parts_of(text: str, *, is_tool: bool) -> list[str]:
    """What a turn is ranked and quoted by. Stored records count these, so their bounds must not move."""
    if len(text) > LONGEST_TURN:
        text = f"{text[: LONGEST_TURN // 2]} … {text[-LONGEST_TURN // 2 :]}"
    return pieces(text) if is_tool else sentences(text)


def last_question(text: str) -> str:
    return "".join(sentences(text[-2 * _LONGEST_QUESTION :])[-1:])


def hashed_terms(spoken: list[str]) -> "array[int]":
    return array("I", sorted(crc32(term.encode(errors="replace")) for term in terms(spoken)))
