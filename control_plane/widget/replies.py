"""One reply on its way to the page: as text while it is written, or sentence by sentence with its sound."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing

from agent_factory.outputs import HangUp, Say
from control_plane.factory.conversation import Outputs
from control_plane.widget.wire import Wire
from reducer.truth.claims.sentences import sentences

_LONGEST_SENTENCE = 400
_PAUSE_SECONDS = 0.3
_STOPS = tuple(".!?…。！？")


def whole_sentences(text: str) -> list[str]:
    """The start of `text` that can be spoken. "Dr." ends no sentence, and only the next word tells."""
    pieces, start = [], 0
    for end in [*(sentence.start for sentence in list(sentences(text))[1:]), None]:
        while (end or len(text)) - start > _LONGEST_SENTENCE:
            space = text.rfind(" ", start, start + _LONGEST_SENTENCE)
            cut = space + 1 if space > start else start + _LONGEST_SENTENCE
            pieces.append(text[start:cut])
            start = cut
        if end is not None:
            pieces.append(text[start:end])
            start = end
    return pieces


class Reply:
    """`speak` gives a sentence's audio, or None if it is to be text alone. `numbers` names spoken ones."""

    def __init__(
        self,
        wire: Wire,
        is_spoken: Callable[[], bool],
        speak: Callable[[str], Awaitable[bytes | None]],
        numbers: Iterator[int],
    ) -> None:
        self._wire = wire
        self._is_spoken = is_spoken
        self._speak = speak
        self._numbers = numbers
        self._sent = ""
        self._is_all_sent = False
        # Where each sentence begins that waits in the page for its turn to be played.
        self._waiting: dict[int, int] = {}

    @property
    def is_unfinished(self) -> bool:
        return bool(self._waiting) or not self._is_all_sent

    @property
    def seen(self) -> str:
        """What the page has shown. It shows a spoken sentence as that begins to play."""
        return self._sent[: min(self._waiting.values(), default=None)].strip()

    def note_shown(self, sentence: int | None = None) -> None:
        """Up to this sentence, or all."""
        self._waiting = {n: at for n, at in self._waiting.items() if sentence is not None and n > sentence}

    async def deliver(self, outputs: Outputs) -> HangUp | None:
        # The engine is read apart from the speaking, so that its tools and deadlines wait for no sound.
        written: asyncio.Queue[str | None] = asyncio.Queue()
        async with asyncio.TaskGroup() as group:
            reading = group.create_task(self._read(outputs, written))
            await self._pass_on(written)
        self._is_all_sent = True
        await self._wire.send("done")
        return reading.result()

    async def _read(self, outputs: Outputs, written: asyncio.Queue[str | None]) -> HangUp | None:
        hang_up = None
        async with aclosing(outputs):
            async for output in outputs:
                if isinstance(output, HangUp):
                    hang_up = output
                elif isinstance(output, Say):
                    written.put_nowait(output.text)
        written.put_nowait(None)
        return hang_up

    async def _pass_on(self, written: asyncio.Queue[str | None]) -> None:
        held = ""
        while True:
            # "One moment." must not wait for the word that comes after a tool's answer.
            patience = _PAUSE_SECONDS if held.rstrip().endswith(_STOPS) else None
            try:
                async with asyncio.timeout(patience):
                    piece = await written.get()
            except TimeoutError:
                ready = [held]
            else:
                if piece is None:
                    break
                held += piece
                ready = whole_sentences(held) if self._is_spoken() else [held]
            for text in ready:
                await self._send(text)
                held = held[len(text) :]
        if held:
            await self._send(held)

    async def _send(self, text: str) -> None:
        audio = await self._speak(text.strip()) if any(map(str.isalnum, text)) else None
        start, self._sent = len(self._sent), self._sent + text
        if audio is None:
            await self._wire.send("say", text=text)
        else:
            sentence = next(self._numbers)
            self._waiting[sentence] = start
            await self._wire.send("say", text=text, sentence=sentence, audio=audio)
