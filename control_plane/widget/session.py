"""One visitor's conversation: turns in, typed or spoken, and replies out."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress
from itertools import count

from adapters.payload import storable_text
from control_plane.factory.conversation import Conversation, Outputs
from control_plane.widget.admission import Refusal, Visit
from control_plane.widget.listening import Listener, Onset, Utterance
from control_plane.widget.replies import Reply
from control_plane.widget.settings import MAX_MESSAGE_CHARACTERS
from control_plane.widget.voice import Voice, open_voice, why_no_voice
from control_plane.widget.wire import BadFrame, Microphone, Shown, Typed, Wire
from inference.endpoint import Rejected

logger = logging.getLogger(__name__)

_FAREWELL_SECONDS = 5


class _Over(Exception):
    def __init__(self, reason: str, detail: str | None = None) -> None:
        self.reason = reason
        self.detail = detail


class Session:
    def __init__(self, wire: Wire, visit: Visit, conversation: Conversation) -> None:
        self._wire = wire
        self._visit = visit
        self._conversation = conversation
        self._settings = visit.agent.definition.widget
        self._has_voice = why_no_voice(visit.node.settings, visit.agent, visit.own_speech) is None
        self._tasks = asyncio.TaskGroup()
        self._turns: asyncio.Queue[str | Utterance] = asyncio.Queue()
        self._turns_offered = 0
        self._sentence_numbers = count()
        self._reply: Reply | None = None
        self._replying: asyncio.Task[None] | None = None
        self._voice: Voice | None = None
        self._closing = AsyncExitStack()
        # Present while the microphone is on.
        self._listener: Listener | None = None

    async def run(self) -> None:
        over = _Over("failed")
        try:
            async with asyncio.timeout(self._settings.limits.conversation_seconds), self._tasks:
                await self._wire.send(
                    "ready",
                    title=self._settings.title or self._visit.agent.definition.name,
                    notice=self._settings.notice,
                    voice=self._has_voice,
                    longest=MAX_MESSAGE_CHARACTERS,
                )
                self._start_reply(self._conversation.greet())
                self._tasks.create_task(self._take_turns())
                await self._read()
        except* _Over as group:
            over = next(each for each in group.exceptions if isinstance(each, _Over))
        except* TimeoutError:
            over = _Over("too_long")
        finally:
            await self._conversation.end(over.reason)
            await self._closing.aclose()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wire.close(over.reason, over.detail), _FAREWELL_SECONDS)

    async def _read(self) -> None:
        try:
            async for frame in self._wire.frames():
                match frame:
                    case bytes():
                        await self._hear(frame)
                    case Typed(text) if len(text) > MAX_MESSAGE_CHARACTERS:
                        raise BadFrame(f"a message is longer than {MAX_MESSAGE_CHARACTERS:,} characters")
                    case Typed(text) if text := storable_text(text).strip():
                        self._offer(text)
                    case Microphone(on=False):
                        self._stop_listening()
                    case Microphone() if self._listener is None:
                        await self._start_listening()
                    case Shown(sentence) if self._reply is not None:
                        self._reply.note_shown(sentence)
        except BadFrame as error:
            raise _Over("bad_frame", str(error)) from None
        raise _Over("visitor_left")

    async def _hear(self, samples: bytes) -> None:
        for found in self._listener.feed(samples) if self._listener else ():
            if isinstance(found, Onset):
                # The page only pauses. A cough has no words, and the reply then goes on.
                await self._wire.send("hearing")
            else:
                self._offer(found)

    def _offer(self, turn: str | Utterance) -> None:
        self._turns_offered += 1
        if self._turns_offered > self._settings.limits.messages_per_conversation:
            raise _Over("too_long")
        self._turns.put_nowait(turn)

    async def _take_turns(self) -> None:
        while True:
            try:
                async with asyncio.timeout(self._settings.limits.idle_seconds):
                    turn = await self._turns.get()
            except TimeoutError:
                raise _Over("idle") from None
            try:
                await self._visit.count_message()
            except Refusal as refusal:
                if refusal.reason != "busy":
                    raise _Over(refusal.reason, str(refusal)) from None
                await self._wire.send("slow_down", text=turn if isinstance(turn, str) else None)
            else:
                if text := turn if isinstance(turn, str) else await self._transcribe(turn):
                    await self._answer(text, was_typed=isinstance(turn, str))
            if self._listener and not self._listener.is_hearing and self._turns.empty():
                await self._wire.send("listening")

    async def _answer(self, text: str, *, was_typed: bool) -> None:
        if self._reply is not None and self._replying is not None:
            self._replying.cancel()
            await asyncio.wait([self._replying])
            if self._reply.is_unfinished:
                await self._conversation.interrupt(self._reply.seen)
        await self._wire.send("turn", text=text, typed=was_typed)
        self._start_reply(self._conversation.reply(text))

    def _start_reply(self, outputs: Outputs) -> None:
        async def deliver(reply: Reply) -> None:
            if hang_up := await reply.deliver(outputs):
                raise _Over(hang_up.reason)

        self._reply = Reply(
            self._wire, lambda: self._listener is not None, self._speak, self._sentence_numbers
        )
        self._replying = self._tasks.create_task(deliver(self._reply))

    async def _start_listening(self) -> None:
        if not self._has_voice:
            await self._wire.send("voice_failed", part="speech")
            return
        self._voice = self._voice or await open_voice(self._visit.node, self._visit.own_speech, self._closing)
        self._listener = Listener()
        await self._wire.send("listening")

    def _stop_listening(self) -> None:
        self._listener = None
        if self._reply is not None:
            self._reply.note_shown()

    async def _transcribe(self, utterance: Utterance) -> str:
        assert self._voice is not None
        try:
            text = await self._voice.transcriber.transcribe(utterance.wav, self._settings.language)
        except Rejected as error:
            await self._fall_back_to_text("transcription", error)
            return ""
        return text[:MAX_MESSAGE_CHARACTERS] if any(map(str.isalnum, text)) else ""

    async def _speak(self, sentence: str) -> bytes | None:
        if self._listener is None or self._voice is None:
            return None
        try:
            audio = await self._voice.speaker.speak(sentence)
        except Rejected as error:
            await self._fall_back_to_text("speech", error)
            return None
        return audio if self._listener else None

    async def _fall_back_to_text(self, part: str, error: Rejected) -> None:
        logger.warning("%s failed in call %s: %s", part, self._conversation.call.id, error)
        self._stop_listening()
        await self._wire.send("voice_failed", part=part)
