"""The door to supervisor models: any OpenAI-compatible endpoint, with a model for each role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from reducer.usage import Usage

Role = Literal["oracle", "distiller", "judge", "critic"]
FailureKind = Literal["timeout", "error", "rate_limited", "refused", "garbage", "circuit_open"]

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Answer(Generic[Shape]):
    value: Shape
    reply: str
    usage: Usage


class ModelFailure(Exception):
    """`usage` is None if no request was made."""

    def __init__(self, kind: FailureKind, cause: str, usage: Usage | None = None, reply: str = "") -> None:
        super().__init__(cause)
        self.kind = kind
        self.usage = usage
        self.reply = reply


class Models:
    def __init__(self, endpoints: Mapping[Role, Endpoint]) -> None:
        self.endpoints = endpoints

    @property
    def roles(self) -> frozenset[Role]:
        """Those that have a model."""
        return frozenset(self.endpoints)

    async def ask(
        self,
        role: Role,
        messages: Sequence[Mapping[str, str]],
        shape: type[Shape],
        *,
        deadline: float,
        max_tokens: int = 800,
    ) -> Answer[Shape]:
        """One structured answer within `deadline` seconds. Raises `ModelFailure`, and nothing else."""
        raise NotImplementedError

    async def close(self) -> None:
        return None
