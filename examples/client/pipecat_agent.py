"""A real Pipecat pipeline with a scripted model and a silent voice. Its booking tool fails."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from openai.types.chat import ChatCompletionChunk
from pipecat.frames.frames import TranscriptionFrame, TTSAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.settings import TTSSettings
from pipecat.services.tts_service import TTSService
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner
from scripted import FAILURE, REQUEST, example_agent, reply_to
from sidecar_client.pipecat import supervise


class ScriptedModel(OpenAILLMService):
    def __init__(self):
        super().__init__(api_key="unused", settings=self.Settings(system_instruction="You book visits."))
        self.requests = []

    async def get_chat_completions(self, context):
        params = await self.get_llm_adapter().get_llm_invocation_params(
            context, system_instruction=self._settings.system_instruction, convert_developer_to_user=False
        )
        self.requests.append([dict(message) for message in params["messages"]])
        return self._stream(reply_to(params["messages"]))

    async def _stream(self, reply):
        function = {"name": "book_appointment", "arguments": '{"day": "Thursday"}'}
        call = {"index": 0, "id": f"call_{len(self.requests)}", "type": "function", "function": function}
        delta = {"content": reply} if reply else {"tool_calls": [call]}
        yield ChatCompletionChunk(
            id="1",
            created=0,
            model="m",
            object="chat.completion.chunk",
            choices=[{"index": 0, "delta": delta}],
        )


class SilentVoice(TTSService):
    def __init__(self):
        settings = TTSSettings(model=None, voice=None, language=None)
        super().__init__(push_start_frame=True, push_stop_frames=True, settings=settings)
        self.spoken = []

    async def run_tts(self, text, context_id):
        self.spoken.append(text.strip())
        yield TTSAudioRawFrame(bytes(960), 24000, 1, context_id=context_id)


class Bot:
    def __init__(self, result=FAILURE):
        self.model, self.voice = ScriptedModel(), SilentVoice()
        self._replies = asyncio.Queue()

        async def book_appointment(params):
            if isinstance(result, Exception):
                raise result
            await params.result_callback(result)

        self.model.register_function("book_appointment", book_appointment)
        strategies = UserTurnStrategies(stop=[SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0.05)])
        pair = LLMContextAggregatorPair(
            LLMContext(), user_params=LLMUserAggregatorParams(user_turn_strategies=strategies)
        )
        pair.assistant().add_event_handler(
            "on_assistant_turn_stopped",
            lambda _, turn: turn.content and self._replies.put_nowait(turn.content),
        )
        pipeline = Pipeline([pair.user(), self.model, self.voice, pair.assistant()])
        self.worker = PipelineWorker(pipeline, enable_rtvi=False, idle_timeout_secs=None)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        runner = WorkerRunner(handle_sigint=False)
        await runner.add_workers(self.worker)
        task = asyncio.create_task(runner.run())
        try:
            yield
            await self.worker.stop_when_done()
            await asyncio.wait_for(task, 20)
        finally:
            await self.worker.cancel()

    async def hear(self, words):
        await self.worker.queue_frame(TranscriptionFrame(words, "caller", "", finalized=True))
        return await self.reply()

    async def reply(self):
        return await asyncio.wait_for(self._replies.get(), 30)


async def main(stream_url):
    bot = Bot()
    supervise(bot.worker, stream_url, "pipecat-example", wait=1.0)
    async with bot.running():
        await bot.hear(REQUEST)


if __name__ == "__main__":
    with example_agent("pipecat") as url:
        asyncio.run(main(url))
