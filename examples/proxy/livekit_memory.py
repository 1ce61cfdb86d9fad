"""A LiveKit session with typed turns, and memory from the proxy. It needs livekit-plugins-openai."""

import asyncio

from livekit.agents import Agent, AgentSession, ChatContext
from livekit.plugins import openai
from long_call import INSTRUCTIONS, MODEL, QUESTION, earlier_messages, proxied_call


async def main(call):
    model = openai.LLM(
        model=MODEL, base_url=call.llm_url, api_key="unused", extra_headers={"X-Call-Id": call.id}
    )

    history = ChatContext()
    for message in earlier_messages():
        history.add_message(**message)
    session = AgentSession(llm=model, vad=None, turn_handling={"turn_detection": "manual"})
    await session.start(Agent(instructions=INSTRUCTIONS, chat_ctx=history), record=False)
    result = await session.run(user_input=QUESTION)
    print(result.events[-1].item.text_content)
    await session.aclose()


if __name__ == "__main__":
    with proxied_call("livekit") as call:
        asyncio.run(main(call))
