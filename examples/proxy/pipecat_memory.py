"""A Pipecat pipeline with no audio, and memory from the proxy."""

import asyncio

from long_call import INSTRUCTIONS, MODEL, QUESTION, earlier_messages, proxied_call
from pipecat.frames.frames import EndFrame, LLMRunFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.workers.runner import WorkerRunner


async def main(call):
    model = OpenAILLMService(
        base_url=call.llm_url,
        api_key="unused",
        default_headers={"X-Call-Id": call.id},
        settings=OpenAILLMService.Settings(model=MODEL, system_instruction=INSTRUCTIONS),
    )

    pair = LLMContextAggregatorPair(LLMContext([*earlier_messages(), {"role": "user", "content": QUESTION}]))
    worker = PipelineWorker(Pipeline([pair.user(), model, pair.assistant()]), enable_rtvi=False)

    @pair.assistant().event_handler("on_assistant_turn_stopped")
    async def show(_, turn):
        print(turn.content)
        await worker.queue_frame(EndFrame())

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await worker.queue_frame(LLMRunFrame())
    await runner.run()


if __name__ == "__main__":
    with proxied_call("pipecat") as call:
        asyncio.run(main(call))
