"""A real LiveKit session with a scripted model and typed turns. Its booking tool fails."""

import asyncio

from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, Agent, AgentSession, function_tool, llm
from scripted import FAILURE, REQUEST, example_agent, reply_to
from sidecar_client.livekit import supervise


class ScriptedModel(llm.LLM):
    def __init__(self, script=reply_to):
        super().__init__()
        self.script = script
        self.requests = []

    def chat(self, *, chat_ctx, tools=None, conn_options=DEFAULT_API_CONNECT_OPTIONS, **_):
        self.requests.append(chat_ctx.to_provider_format("openai")[0])
        return _Reply(self, chat_ctx=chat_ctx, tools=tools or [], conn_options=conn_options)


class _Reply(llm.LLMStream):
    async def _run(self):
        requests = self._llm.requests
        reply = self._llm.script(requests[-1])
        call = llm.FunctionToolCall(
            name="book_appointment", arguments='{"day": "Thursday"}', call_id=f"call_{len(requests)}"
        )
        delta = llm.ChoiceDelta(role="assistant", content=reply, tool_calls=[] if reply else [call])
        self._event_ch.send_nowait(llm.ChatChunk(id="1", delta=delta))


class Receptionist(Agent):
    def __init__(self, result=FAILURE):
        super().__init__(instructions="You book visits.")
        self._result = result

    @function_tool
    async def book_appointment(self, day: str):
        """Book a visit."""
        if isinstance(self._result, Exception):
            raise self._result
        return self._result


def offline_session(model):
    return AgentSession(
        llm=model, vad=None, turn_handling={"turn_detection": "manual"}, user_away_timeout=None
    )


async def main(stream_url):
    session = offline_session(ScriptedModel())
    supervise(session, stream_url, "livekit-example", wait=1.0)
    await session.start(Receptionist(), record=False)
    await session.run(user_input=REQUEST)
    await session.aclose()


if __name__ == "__main__":
    with example_agent("livekit") as url:
        asyncio.run(main(url))
