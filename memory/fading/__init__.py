"""Ranking a call's sentences, and choosing those that go into a prompt."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from reducer.prompts import Kept, Matching

Speaker = Literal["caller", "agent", "tool"]


class Turn(NamedTuple):
    speaker: Speaker
    number: int
    text: str
    tool: str = ""


class Index:
    def replace_from(self, position: int, turns: list[Turn]) -> None: ...

    def embed(self, encoder: Any, patience: float | None) -> bool:
        return True


@dataclass
class Ranking:
    matching: Matching = "lexical"


def rank(index: Index, encoder: Any, kinds: Any, patience: float | None) -> Ranking:
    return Ranking()


class Excerpts:
    tokens = 0

    def __init__(self, ranking: Ranking, excluded: set[int]) -> None: ...

    def pin(self, room: int) -> None: ...

    def fill(self, room: int) -> None: ...

    def text(self) -> str:
        return ""

    def kept(self) -> list[Kept]:
        return []
