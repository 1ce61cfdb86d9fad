"""The prompt that each way of remembering sends for one request."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from inference.embeddings import Encoder
from inference.models import ModelFailure, Models
from inference.tokens import text_of
from memory.evaluation.cases import Messages
from memory.ledger.coverage import digest
from memory.ledger.distiller import EVERY_TURNS, MAX_ANSWER_TOKENS, Line, Proposals, next_batch, request
from memory.ledger.reconcile import reconcile
from memory.prompt import History, Message, Policy, assemble
from reducer.events import Role
from reducer.ledger import Ledger
from reducer.usage import Usage

Arm = Literal["full", "window", "fading", "ledger"]
ARMS: tuple[Arm, ...] = ("full", "window", "fading", "ledger")

DEADLINE_SECONDS = 120.0
_ROLES: dict[str, Role] = {"user": "caller", "assistant": "agent"}


@dataclass(frozen=True)
class Sent:
    messages: Sequence[Message]
    tokens: int


class Prompter:
    """For one call. The fading and ledger arms are the proxy's own code."""

    def __init__(self, max_tokens: int, encoder: Encoder | None) -> None:
        self._max_tokens = max_tokens
        self._encoder = encoder
        self._history = History()

    def prompts(self, messages: Messages, ledger: Ledger | None) -> dict[Arm, Sent]:
        fading = self._assembled(messages, Policy("fading", self._max_tokens), None)
        sizes = [entry.tokens for entry in self._history.entries]
        sent: dict[Arm, Sent] = {
            "full": Sent(messages, sum(sizes)),
            "window": _window(messages, sizes, fading.tokens),
            "fading": fading,
        }
        if ledger is not None:
            sent["ledger"] = self._assembled(messages, Policy("ledger", self._max_tokens), ledger)
        return sent

    def _assembled(self, messages: Messages, policy: Policy, ledger: Ledger | None) -> Sent:
        prompt = assemble(messages, policy, history=self._history, encoder=self._encoder, ledger=ledger)
        return Sent(prompt.messages, prompt.record.tokens_sent)


def _window(messages: Messages, sizes: list[int], tokens: int) -> Sent:
    """The newest messages that fit in what fading sent."""
    start, used = len(messages) - 1, sizes[-1]
    while start and used + sizes[start - 1] <= tokens:
        start -= 1
        used += sizes[start]
    return Sent(messages[start:], used)


@dataclass
class Distilling:
    """One call's ledger, built as a worker would build it, a few turns at a time."""

    models: Models
    ledger: Ledger = field(default_factory=Ledger)
    usage: list[Usage] = field(default_factory=list)
    answers: int = 0
    failures: list[str] = field(default_factory=list)

    async def after_turn(self, messages: Messages) -> None:
        """Call this as each turn of the caller's ends `messages`."""
        if sum(message.get("role") == "user" for message in messages) % EVERY_TURNS:
            return
        lines = _lines(messages)
        while batch := next_batch(self.ledger, lines):
            try:
                answer = await self.models.ask(
                    "distiller",
                    request(self.ledger, batch),
                    Proposals,
                    deadline=DEADLINE_SECONDS,
                    max_tokens=MAX_ANSWER_TOKENS,
                )
            except ModelFailure as failure:
                self.usage += filter(None, [failure.usage])
                self.failures.append(str(failure))
                return
            self.usage.append(answer.usage)
            self.answers += 1
            self.ledger = self.ledger.after(
                reconcile(self.ledger, batch, answer.value.entries, len(messages))
            )


def _lines(messages: Messages) -> list[Line]:
    lines, turn = [], 0
    for place, message in enumerate(messages):
        role, text = _ROLES.get(message.get("role", "")), text_of(message)
        turn += role == "caller"
        if role and text:
            lines.append(Line(max(turn, 1), str(place), role, text, digest(role, text)))
    return lines
