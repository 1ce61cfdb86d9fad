"""Passages of the operator's own text that share a question's words, ranked by BM25."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

from agent_factory.tools.results import ToolResult
from memory.fading.text import sentences, terms, words

MOST_PASSAGES = 3
LONGEST_PASSAGE = 700
_LONGEST_HEADING = 150
# A passage must hold this share of the question's words, each weighed by its rarity.
_LEAST_SHARE = 0.4
_K1, _B = 1.2, 0.75
_BLOCK_BREAK = re.compile(r"\n[ \t]*\n|\n(?=#|Q:)")
_FUNCTION_WORDS = """
    a about am an and any are as at be been by can could d did do does for from get got had has have how i if
    in is it its know like ll m many me much my need no not of offer on or our please re s should so some t
    tell that the their there they this to us ve want was we were what when where which who why will with
    would you your
    como cual cuando de del donde el en es la las los para por que se su un una y
    ce des est et le les ou pour quel quelle une vous
    das der ein eine ich ist sie und wann wie wo
    che di e il per da em o os um uma
"""
_IGNORED = frozenset(_FUNCTION_WORDS.split())


class Index:
    def __init__(self, text: str) -> None:
        self._passages = list(_passages(text))
        counted = [Counter(_terms(passage)) for passage in self._passages]
        usual_length = sum(each.total() for each in counted) / max(len(counted), 1)
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        for place, counts in enumerate(counted):
            length = counts.total()
            for term, count in counts.items():
                damping = _K1 * (1 - _B + _B * length / usual_length)
                self._weights[term][place] = count * (_K1 + 1) / (count + damping)

    def search(self, question: str) -> list[str]:
        scores: dict[int, float] = defaultdict(float)
        held: dict[int, float] = defaultdict(float)
        asked = 0.0
        for term in dict.fromkeys(_terms(question)):
            weights = self._weights.get(term, {})
            rarity = math.log(1 + len(self._passages) / max(len(weights), 1))
            asked += rarity
            for place, weight in weights.items():
                scores[place] += rarity * weight
                held[place] += rarity
        fitting = [place for place in scores if held[place] >= _LEAST_SHARE * asked]
        fitting.sort(key=lambda place: (-scores[place], place))
        return [self._passages[place] for place in fitting[:MOST_PASSAGES]]


_index = lru_cache(maxsize=64)(Index)


def answer(text: str, question: str) -> ToolResult:
    if passages := _index(text).search(question):
        advice = "Say only what these say. If they do not answer the question, say that you do not know."
        return ToolResult({"results": passages, "advice": advice})
    advice = "The business's information has no answer. Try other words once, or say that you do not know."
    return ToolResult({"found": False, "results": [], "advice": advice})


def _terms(text: str) -> list[str]:
    return [term for word in words(text) if word not in _IGNORED for term in terms([word])]


def _passages(text: str) -> Iterator[str]:
    """Paragraphs, each led by the heading or the question that stands over it."""
    heading, is_used = "", True
    for block in _BLOCK_BREAK.split(text.replace("\r\n", "\n")):
        first, _, rest = block.strip().partition("\n")
        if (first.startswith("#") or first.endswith("?")) and len(first) <= _LONGEST_HEADING:
            if not is_used:
                yield heading
            heading, is_used, block = first.lstrip("# "), False, rest
        for part in _parts(block.strip()):
            is_used = True
            yield f"{heading}\n{part}".strip()
    if not is_used:
        yield heading


def _parts(paragraph: str) -> Iterator[str]:
    part = ""
    for sentence in [paragraph] if len(paragraph) <= LONGEST_PASSAGE else sentences(paragraph):
        if part and len(part) + len(sentence) >= LONGEST_PASSAGE:
            yield part
            part = ""
        part = f"{part} {sentence}".strip()
    if part:
        yield part
