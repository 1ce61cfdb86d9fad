"""Memory on an API node: the embedding model, a cache for each live call, and threads to work in."""

import asyncio
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from control_plane.agents.agent import Agent
from inference.embeddings import NO_MODEL, Encoder, EncoderUnavailable, load_encoder
from inference.tokens import text_of
from memory.prompt import History, Message, Policy, Prompt, assemble
from reducer.ledger import Ledger

logger = logging.getLogger(__name__)

# How long a request waits for the embeddings of a history that this node has not seen.
PATIENCE_SECONDS = 0.15
IDLE_SECONDS = 300.0
MOST_CALLS = 2000
# Over all calls. A character of speech takes about 30 bytes once it is indexed and embedded.
MOST_CHARACTERS = 6_000_000

_RETRY_SECONDS = 300.0
_SLICE_SECONDS = 0.03
# Embedding would compete with the request, which has yet to leave.
_CATCH_UP_AFTER_SECONDS = 0.015


@dataclass
class _Cached:
    history: History = field(default_factory=History)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    # A request that is cancelled gives up `lock` while its thread is still at work.
    in_use: threading.Lock = field(default_factory=threading.Lock)
    used_at: float = 0.0
    characters: int = 0
    is_catching_up: bool = False
    is_freed: bool = False


class MemoryService:
    """`model` is the setting `embedding_model`. Call `tend` every few seconds, and `close` at shutdown."""

    def __init__(self, model: str | None, *, patience: float = PATIENCE_SECONDS) -> None:
        self.encoder: Encoder | None = None
        self._model = model
        self._patience = patience
        self._load_after = float("inf") if (model or "").lower() == NO_MODEL else float("-inf")
        self._calls: OrderedDict[Hashable, _Cached] = OrderedDict()
        self._characters = 0
        self._requests = ThreadPoolExecutor(8, "memory")
        self._spare_time = ThreadPoolExecutor(1, "memory-embedding")

    def __len__(self) -> int:
        return len(self._calls)

    async def assemble(
        self,
        agent: Agent,
        call_id: str | None,
        messages: Sequence[Message],
        *,
        ledger: Ledger | None = None,
        reserve: int = 0,
    ) -> Prompt:
        """`call_id` is the provider's. `reserve` is as for `memory.prompt.assemble`."""
        policy = agent.definition.memory.policy()
        self._prepare_for(policy)
        cached = self._cache_for(agent, call_id, messages)
        encoder = self.encoder

        def work() -> tuple[Prompt, int]:
            with cached.in_use:
                prompt = assemble(
                    messages,
                    policy,
                    history=cached.history,
                    encoder=encoder,
                    ledger=ledger,
                    reserve=reserve,
                    patience=self._patience,
                )
                return prompt, cached.history.characters

        loop = asyncio.get_running_loop()
        async with cached.lock:
            prompt, characters = await loop.run_in_executor(self._requests, work)
        self._weigh(cached, characters)
        will_fade = policy.cap is not None and 2 * prompt.record.tokens_full > policy.cap
        if encoder is not None and will_fade and not (cached.is_catching_up or cached.is_freed):
            cached.is_catching_up = True
            loop.call_later(_CATCH_UP_AFTER_SECONDS, self._keep_catching_up, cached, encoder)
        return prompt

    def forget(self, agent: Agent, call_id: str) -> None:
        """Free a call's cache."""
        self._free((agent.id, call_id))

    def tend(self, agents: Iterable[Agent]) -> None:
        """Free the caches of idle calls, and load the model once one of the agents needs it."""
        oldest = time.monotonic() - IDLE_SECONDS
        for key in [key for key, cached in self._calls.items() if cached.used_at < oldest]:
            self._free(key)
        if self.encoder is None:
            for agent in agents:
                if agent.definition.upstream is not None:
                    self._prepare_for(agent.definition.memory.policy())

    def close(self) -> None:
        for key in list(self._calls):
            self._free(key)
        self._requests.shutdown(wait=False, cancel_futures=True)
        self._spare_time.shutdown(wait=False, cancel_futures=True)

    def _prepare_for(self, policy: Policy) -> None:
        if policy.cap is not None and time.monotonic() >= self._load_after:
            self._load_after = float("inf")
            # A daemon, so that a stalled download cannot hold up a shutdown.
            threading.Thread(target=self._load, name="memory-model", daemon=True).start()

    def _load(self) -> None:
        try:
            self.encoder = load_encoder(self._model)
        except EncoderUnavailable as error:
            logger.warning("memory matches by words alone, because %s", error)
            self._load_after = time.monotonic() + _RETRY_SECONDS
        else:
            logger.info("memory has its embedding model, and matches by meaning")

    def _cache_for(self, agent: Agent, call_id: str | None, messages: Sequence[Message]) -> _Cached:
        """A request with no call id takes over the cache of the request that it continues.

        A wrong guess costs only time, because a prompt is made of its own request's messages.
        """
        keys: list[Hashable] = [(agent.id, call_id)]
        if call_id is None:
            said = tuple(text_of(message) for message in messages if message.get("role") == "user")
            keys = [(agent.id, hash(said[: len(said) - back])) for back in range(min(3, len(said) + 1))]
        known = next((key for key in keys if key in self._calls), None)
        cached = self._calls[keys[0]] = _Cached() if known is None else self._calls.pop(known)
        cached.used_at = time.monotonic()
        return cached

    def _weigh(self, cached: _Cached, characters: int) -> None:
        if not cached.is_freed:
            self._characters += characters - cached.characters
            cached.characters = characters
        while len(self._calls) > MOST_CALLS or self._characters > MOST_CHARACTERS:
            self._free(next(iter(self._calls)))

    def _free(self, key: Hashable) -> None:
        if (cached := self._calls.pop(key, None)) is not None:
            cached.is_freed = True
            self._characters -= cached.characters

    def _catch_up(self, cached: _Cached, encoder: Encoder) -> None:
        """Embed what a request left, so that the next one embeds only its question. Calls take turns."""
        is_done = True
        try:
            if not cached.is_freed:
                with cached.in_use:
                    index = cached.history.indexed()
                    waiting = index.waiting(encoder)
                is_done = index.embed(waiting, encoder, _SLICE_SECONDS)
        except Exception:
            logger.exception("a call's turns cannot be embedded")
        if is_done:
            cached.is_catching_up = False
        else:
            self._keep_catching_up(cached, encoder)

    def _keep_catching_up(self, cached: _Cached, encoder: Encoder) -> None:
        if not cached.is_freed:
            self._spare_time.submit(self._catch_up, cached, encoder)
