"""The door to supervisor models: any OpenAI-compatible endpoint, with a model for each role."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, Literal, TypeVar, get_args

import msgspec
from pydantic import BaseModel

from adapters.base import Malformed
from adapters.payload import decode_json, storable_text
from inference.breaker import Breaker
from inference.dialect import Dialect, Messages, blames_the_prompt
from inference.endpoint import Endpoint as Endpoint
from inference.endpoint import Rejected
from inference.prices import Prices
from inference.replies import Completion, Counts, read_answer
from reducer.redaction import redact_text
from reducer.usage import Usage

if TYPE_CHECKING:
    from inference.chat import Chat

logger = logging.getLogger(__name__)

Role = Literal["oracle", "distiller", "judge", "critic", "caller"]
ROLES: tuple[Role, ...] = get_args(Role)
FailureKind = Literal["timeout", "error", "rate_limited", "refused", "garbage", "circuit_open"]

Shape = TypeVar("Shape", bound=BaseModel)
OnUsage = Callable[[Usage], Awaitable[None]]

_LONGEST_CAUSE = 300
_BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class Answer(Generic[Shape]):
    value: Shape
    reply: str
    usage: Usage


class ModelFailure(Exception):
    """`usage` is None if no request was made. The cause is fit to store."""

    def __init__(self, kind: FailureKind, cause: str, usage: Usage | None = None, reply: str = "") -> None:
        super().__init__(redact_text(" ".join(storable_text(cause).split()))[:_LONGEST_CAUSE])
        self.kind = kind
        self.usage = usage
        self.reply = reply


@dataclass
class _Line:
    """All that is kept for one role. Roles have unlike deadlines, so they share no breaker."""

    endpoint: Endpoint
    breaker: Breaker = field(default_factory=Breaker)
    dialects: dict[type[BaseModel], Dialect] = field(default_factory=dict)


async def metered(asking: Awaitable[Answer[Shape]], on_usage: OnUsage | None) -> Answer[Shape]:
    """A request that fails may cost money too."""
    usage = None
    try:
        answer = await asking
        usage = answer.usage
        return answer
    except ModelFailure as failure:
        usage = failure.usage
        raise
    finally:
        if on_usage and usage:
            await on_usage(usage)


@dataclass
class _Meter:
    role: Role
    model: str
    prices: Prices
    began: float = field(default_factory=time.monotonic)
    # The length of the prompt that last went out, if one has.
    prompt_bytes: int | None = None

    def counted(self, counts: Counts | None, reply: str = "") -> Usage:
        if counts is not None and counts.prompt_tokens:
            return self._usage(counts.prompt_tokens, counts.output, counts.cached)
        sizes = (self.prompt_bytes or 0, len(reply.encode()))
        input_tokens, output_tokens = (-(-size // _BYTES_PER_TOKEN) for size in sizes)
        return self._usage(input_tokens, output_tokens, estimated=True)

    def turned_away(self) -> Usage:
        return self._usage(0, 0)

    def _usage(
        self, input_tokens: int, output_tokens: int, cached: int = 0, estimated: bool = False
    ) -> Usage:
        return Usage(
            role=self.role,
            model=self.model,
            input_tokens=input_tokens,
            cached_input_tokens=cached,
            output_tokens=output_tokens,
            estimated=estimated,
            cost=self.prices(self.model, input_tokens, output_tokens, cached),
            latency_ms=round(1000 * (time.monotonic() - self.began), 1),
        )


class Models:
    """For use on one event loop."""

    def __init__(self, endpoints: Mapping[Role, Endpoint], prices: Prices | None = None) -> None:
        self.endpoints = endpoints
        self.prices = prices or Prices.load()
        self._lines = {role: _Line(endpoint) for role, endpoint in endpoints.items()}
        self._chats: dict[Endpoint, Chat] = {}
        self._opening: asyncio.Task[None] | None = None

    @property
    def roles(self) -> frozenset[Role]:
        """Those that have a model."""
        return frozenset(self.endpoints)

    async def warm(self) -> None:
        """Load the SDK, which takes about a second, ahead of the first question."""
        if self.endpoints and not self._chats:
            self._opening = self._opening or asyncio.create_task(asyncio.to_thread(self._open))
            await asyncio.shield(self._opening)

    async def ask(
        self,
        role: Role,
        messages: Messages,
        shape: type[Shape],
        *,
        deadline: float,
        max_tokens: int = 800,
        temperature: float = 0.0,
    ) -> Answer[Shape]:
        """One structured answer within `deadline` seconds. Raises `ModelFailure`, and nothing else."""
        if (line := self._lines.get(role)) is None:
            raise ModelFailure("error", f"no model is set for the {role}")
        if not line.breaker.admits(deadline):
            raise ModelFailure("circuit_open", f"{line.endpoint.host} is left alone for now, after failing")
        meter = _Meter(role, line.endpoint.model, self.prices)
        try:
            async with asyncio.timeout(deadline):
                await self.warm()
                meter.began = time.monotonic()
                body = await self._complete(line, meter, messages, shape, max_tokens, temperature)
            completion = _completion(body)
        except TimeoutError:
            usage = None
            if meter.prompt_bytes is not None:
                line.breaker.failed(meter.began)
                # The vendor may well bill for a prompt that we stopped waiting on.
                usage = meter.counted(None)
            raise ModelFailure("timeout", f"no answer within {deadline:g} s", usage) from None
        except Rejected as error:
            if not blames_the_prompt(error.status, str(error)):
                line.breaker.failed(meter.began, error.retry_after)
            kind: FailureKind = "rate_limited" if error.status == 429 else "error"
            raise ModelFailure(kind, str(error), meter.turned_away()) from None
        except (Malformed, msgspec.ValidationError):
            line.breaker.failed(meter.began)
            raise ModelFailure("garbage", "the reply is not a chat completion", meter.counted(None)) from None
        except Exception as error:
            logger.exception("The %s's model could not be asked", role)
            line.breaker.failed(meter.began)
            raise ModelFailure("error", f"the request failed with {type(error).__name__}") from None
        # A poor answer may be one caller's doing, and must not take the model from the other calls.
        line.breaker.succeeded()
        return _answer(completion, shape, meter)

    async def close(self) -> None:
        if self._opening is not None:
            await asyncio.wait([self._opening])
        for chat in self._chats.values():
            await chat.close()

    def _open(self) -> None:
        from inference.chat import Chat

        self._chats = {endpoint: Chat(endpoint) for endpoint in set(self.endpoints.values())}

    async def _complete(
        self,
        line: _Line,
        meter: _Meter,
        messages: Messages,
        shape: type[BaseModel],
        max_tokens: int,
        temperature: float,
    ) -> bytes:
        """Ask ever more plainly until the endpoint agrees. Only a way that worked is remembered."""
        dialect = line.dialects.get(shape, Dialect())
        while True:
            request = dialect.request(messages, shape, max_tokens, temperature)
            meter.prompt_bytes = sum(len(message["content"].encode()) for message in request["messages"])
            try:
                body = await self._chats[line.endpoint].complete(line.endpoint.with_options(request))
            except Rejected as error:
                if (
                    error.status is None
                    or (plainer := dialect.after_refusal(error.status, str(error))) is None
                ):
                    raise
                dialect = plainer
            else:
                line.dialects[shape] = dialect
                return body


def _completion(body: bytes) -> Completion:
    return msgspec.convert(decode_json(body), Completion, strict=False)


def _answer(completion: Completion, shape: type[Shape], meter: _Meter) -> Answer[Shape]:
    choice = completion.choices[0]
    reply = choice.text
    usage = meter.counted(completion.usage, reply)
    if choice.message.refusal or choice.finish_reason in ("content_filter", "refusal"):
        raise ModelFailure("refused", "the model declined to answer", usage, choice.message.refusal or reply)
    try:
        return Answer(read_answer(reply, shape), reply, usage)
    except Exception as error:
        cause = "the reply ran into the token limit" if choice.finish_reason == "length" else str(error)
        raise ModelFailure("garbage", cause, usage, reply) from None
