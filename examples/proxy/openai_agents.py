"""The OpenAI Agents SDK, with memory from the proxy."""

import asyncio

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from long_call import INSTRUCTIONS, MODEL, QUESTION, earlier_messages, proxied_call
from openai import AsyncOpenAI


async def main(call):
    set_tracing_disabled(True)
    # The SDK's default is the Responses API, which the proxy does not serve.
    client = AsyncOpenAI(base_url=call.llm_url, api_key="unused", default_headers={"X-Call-Id": call.id})
    agent = Agent("Receptionist", instructions=INSTRUCTIONS, model=OpenAIChatCompletionsModel(MODEL, client))

    result = await Runner.run(agent, [*earlier_messages(), {"role": "user", "content": QUESTION}])
    print(result.final_output)


if __name__ == "__main__":
    with proxied_call("generic") as call:
        asyncio.run(main(call))
